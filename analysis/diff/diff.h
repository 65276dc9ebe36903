/* What changed between two runs, with lines followed through edits and renamed files. */
#pragma once

#include "analysis/source/locate.h"
#include "common/buffer.h"
#include "model/activity.h"

enum change_kind {
  CHANGE_MISSED,     /* it was covered */
  CHANGE_UNMEASURED, /* it was covered */
  CHANGE_NEW_MISSED, /* new code that neither side covers */
  CHANGE_GAINED,
  CHANGE_KINDS
};

struct former_test {
  const char *name;
  bool still_runs;
};

enum { MOST_FORMER_TESTS = 20 };

/* The tests that used to cover a loss. */
struct former_tests {
  LIST(const struct former_test *) first; /* by name, up to MOST_FORMER_TESTS */
  size_t count;
  uint64_t hash; /* of them all */
};

struct change {
  enum change_kind kind;
  int side;                /* SIDE_EITHER for new code */
  const char *path;        /* in the new run, if it has the file; for a probe, the array's name */
  uint32_t line;           /* likewise */
  const struct item *item; /* likewise */
  const char *base_path;   /* NULL for new code */
  const struct item *base_item;
  const char *cause; /* why it is unmeasured */
  struct former_tests tests;
};

struct rename {
  const char *from, *to;
};

struct diff {
  const struct coverage *base, *new;
  LIST(struct change) changes; /* by kind, path, kind of item, side and line */
  uint64_t counts[CHANGE_KINDS][ITEM_KINDS];
  uint64_t left_out[ITEM_KINDS]; /* changes that the rules of two releases may explain */
  LIST(struct rename) renames;
  word_list deleted;      /* files */
  word_list uncompared;   /* files that changed, and of which a text is unknown */
  word_list vanished;     /* covered files that are deleted or lost, with no tree to tell which */
  word_list gone_kernels; /* launched before, and no longer compiled, as when a parameter is added */
  allocations owned;
};

/* Whether the file at the absolute path `place` was there for the new run, given whether it is there now.
 * `text` gets what it held then; its data stays NULL if that is not known. */
typedef enum file_presence tree_lookup(const struct diff *diff, const char *place, enum file_presence now,
                                       struct buffer *text);

/* The new run's sources must have been located, and the coverages must outlive the diff. */
struct diff diff_make(const struct coverage *base, const struct coverage *new, tree_lookup *lookup);

/* For each hit of the base run, whether it is lost. The caller frees the array. */
bool *diff_lost_hits(const struct diff *diff);

/* Fills in the tests that used to cover each loss. Of the base run's tests the lost hits will do, and of the
 * new run's the names. */
void diff_name_tests(struct diff *diff, const struct activity *before, const struct activity *after);

bool diff_has_losses(const struct diff *diff);
enum change_kind change_to(struct result now); /* of what was covered, or now is */
bool change_is_loss(const struct change *change);
void diff_free(struct diff *diff);
