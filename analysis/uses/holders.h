/* Which tests hold a file: those whose processes had loaded a unit that was compiled from it. */
#pragma once

#include "analysis/source/project.h"
#include "common/map.h"
#include "model/activity.h"

/* The maps are sets, by the hash of a text. */
struct holders {
  const struct activity *activity;
  struct project project; /* only its roots */
  bool is_known;          /* every unit names its inputs; if not, nothing else is set */
  bool lists_objects;     /* `cucov build` made every unit, and every binary names its objects */
  struct map held_sources, held_inputs; /* by some program */
  struct map plain_objects;             /* stems of the sources that were linked in without probes */
  struct map input_traits;              /* of the held inputs */
  struct map mentioned;                 /* names of files that inputs spell other than in an #include */
  struct map tracked, tracked_names;    /* by git: paths, and the same without folders */
  struct map *sources;                  /* for each program */
  bool *has_strange_object;             /* for each program: one that no unit or known library accounts for */
  unsigned *traits;                     /* for each program: those of its inputs */
  bool *is_alone;                       /* for each program: see PART_ALONE */
  bool *is_marked;                      /* for each program: its tests are chosen */
};

/* The run's sources are located. */
struct holders holders_find(const struct coverage *coverage, const struct activity *activity);
void holders_free(struct holders *holders);

/* The input that a patch means by this name, or NULL. */
const struct notes_file *holders_input(const struct holders *holders, const char *name);
bool holders_have_other_version(const struct holders *holders, const struct notes_file *input);

/* Whether a program of the run was compiled from the file of this stored path. */
bool holders_hold(const struct holders *holders, const char *path);

/* Whether a program may open a file of this name as it runs. */
bool holders_mention(const struct holders *holders, const char *path);

/* Whether this source, which is no unit of the run, is known to be part of none of its programs. */
bool holders_lack(const struct holders *holders, const char *path);

/* Of the programs that hold a file, or what the change of one can reach. */
enum reach {
  REACH_HOLDERS,
  REACH_COPIES,    /* a file of its name that git does not track, as a build may have copied it */
  REACH_OUTSIDERS, /* a file of its name that is not the project's, such as a system header that it hides */
  REACH_NAMESAKES, /* any input of its name */
  REACH_LAYOUT,    /* holders that can tell its layout */
  REACH_GENERATED, /* a file that git does not track, and that has no template */
  REACH_OBJECTS,   /* an object that may be of a generated source */
  REACH_PARENTS,   /* a program that ran with others, which may not have recorded */
  REACH_READERS,   /* those, and one that opens files */
  REACH_UNWATCHED, /* one that can run any code without probes: it compiles, or gives a child an environment
                    */
  REACH_UNRUN,     /* marks nothing, and says whether a unit that is in no program holds it */
};

/* Marks those programs. False if there is none. */
bool holders_mark(struct holders *holders, enum reach reach, struct notes_file file);

/* Sets `chosen` for the tests of marked programs, and for those whose programs are not known. False if a
 * marked program ran in no test. */
bool holders_choose(const struct holders *holders, bool *chosen);
