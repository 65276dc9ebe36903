/* One run's results as plain data, from which every report is made. */
#pragma once

#include "common/binary/notes.h"
#include "common/must.h"
#include "common/system/source_finder.h"

enum { SIDES = 2 };

/* Where results meet, the lowest wins. */
enum state { STATE_COVERED, STATE_MISSED, STATE_UNMEASURED, STATE_ABSENT };

enum item_kind {
  ITEM_LINE,
  ITEM_FUNCTION,
  ITEM_BRANCH,
  ITEM_CONDITION,
  ITEM_MCDC,
  ITEM_KERNEL,
  ITEM_PROBE,
  ITEM_KINDS
};

struct result {
  enum state state;
  bool no_code;    /* missed because the compiler generated nothing for it */
  bool is_doubted; /* unmeasured because it may have run unseen, as in a failed launch, which wins over missed
                    */
  const char *cause; /* why it is unmeasured, or that it is absent because only the compiler runs it */
};

/* Something that counts once: a line, a function, an outcome of a decision, or a probe of an array. */
struct item {
  enum item_kind kind;
  uint32_t line; /* or the probe's number */
  uint32_t last_line;
  uint32_t position, outcome; /* as in struct site */
  uint32_t number;   /* among the line's items of its kind, as in the views; for MC/DC, its decision's */
  uint32_t id, file; /* its id in the database, and its index in `files`; a probe has its place */
  uint64_t decision;
  struct extent extent; /* as in struct site */
  const char *text;     /* a function's or a probe's name, an outcome's label, or "" */
  struct result on[SIDES];
};

/* A stretch of the run's items, sorted by line, kind, position, decision, outcome and text. */
struct items {
  struct item *begin, *end;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `each`
#define FOR_ITEMS(each, all) for (struct item *each = (all).begin; each != (all).end; each++)

struct covered_file {
  const char *path;
  const char *root; /* at build time, or "" */
  uint64_t hash;
  bool has_older_versions;  /* in this run; only the newest is here */
  bool was_measured[SIDES]; /* some line of it was, before any narrowing */
  enum level level[SIDES];  /* the highest of the units that hold it; only read for a gate */
  int64_t id;
  struct items items;
  const char *text; /* as it was built, or NULL if that was never found */
  size_t text_size;
  enum source_status status; /* these two are set by analysis/source/locate.h */
  const char *location;      /* absolute: where the file is now, or should be */
};

struct probe_word {
  uint32_t number; /* bit n is probe number * 32 + n */
  uint32_t listed, set;
};

struct probe_name {
  uint32_t probe;
  const char *text;
};

/* The probes of CUCOV_HIT or of a program's own array, on one side. There can be millions, so they are not
 * among the run's items; see model/probes.h. */
struct probe_array {
  int64_t id;
  const char *name;
  enum side side;
  const char *cause;             /* why those that are not set are unmeasured, or NULL */
  LIST(struct probe_word) words; /* both by number */
  LIST(struct probe_name) names;
  size_t first_place; /* each bit of its words has a place, as if the items went on */
};

/* A kernel that was compiled, so one instantiation of a template. It is covered once it is launched. */
struct compiled_kernel {
  int64_t id;
  const char *name, *template; /* the latter has no arguments of any kind */
  uint32_t file, line;         /* of its definition */
  struct result result;
  uint64_t launches;
  LIST(const struct item *) missed_lines; /* that it has code for, and another instantiation covers */
  word_list tests;                        /* that launched it, by name */
};

/* A source that was compiled without probes, so that not even its lines are known. */
struct plain_unit {
  const char *path, *root;
  enum side side;
};

struct problem {
  const char *kind, *message;
  bool incomplete; /* results may be missing, which fails gates */
};

struct label {
  const char *key, *value;
};

struct run {
  int64_t id;
  const char *name, *started_at, *commit, *branch; /* "" where unknown */
  bool dirty;
  bool has_ended_well; /* it was not cancelled, could write, and has no live process */
  LIST(struct label) labels;
};

typedef LIST(void *) allocations;

struct coverage {
  struct run run;
  uint32_t rules;          /* of what counts: the version of its units' notes, or 0 if it has none */
  enum level lowest_level; /* at which any of its units was built */
  LIST(struct item) items;
  LIST(struct covered_file) files;      /* by path */
  LIST(struct probe_array) arrays;      /* by name */
  LIST(struct compiled_kernel) kernels; /* by definition and name; see store/kernels/read.h */
  LIST(struct plain_unit) plain_units;
  word_list build_excludes; /* globs, of any of its units */
  word_list unseen_files,
      plain_kernels; /* what it never saw; only a report of the whole run looks for them */
  LIST(struct problem) problems;
  uint32_t *place_of_item; /* by an item's id in the database: its index in `items` plus 1, or 0 */
  size_t item_id_bound;
  allocations owned;
};

void coverage_free(struct coverage *coverage);

/* Hands `allocated` over to the list, and returns it. */
void *allocations_keep(allocations *owned, void *allocated);
const char *allocations_keep_text(allocations *owned, const char *text); /* keeps a copy */
void allocations_free(allocations *owned);
