/* Counting items. */
#pragma once

#include "model/coverage.h"

/* Beside SIDE_DEVICE and SIDE_HOST: an item counts once, and either side covers it. */
enum { SIDE_EITHER = SIDES, SIDE_VIEWS };

struct tally {
  uint64_t covered, missed, unmeasured;
};

struct totals {
  struct tally of[ITEM_KINDS][SIDE_VIEWS];
};

/* What is unmeasured for one cause, on either side. */
struct cause_tally {
  const char *cause;
  uint64_t count[ITEM_KINDS];
};

typedef LIST(struct cause_tally) cause_list;

struct percent_text {
  char text[16];
};

struct result item_result(const struct item *item, int side);
enum state item_state(const struct item *item, int side);
const char *result_cause(struct result result); /* why it is unmeasured or had to be missed; else NULL */
/* What it adds to totals. An operand of MC/DC counts once, at its true value. */
struct result item_counted(struct items around, const struct item *item, int side);
bool result_is_doubted(struct result result);
bool result_is_left_to_compiler(struct result result);
bool item_is_outcome(const struct item *item);
bool function_is_lambda(const struct item *function);
bool function_holds_line(const struct item *item, uint32_t line); /* false if it is no function */

/* Whether narrowing has left any of them. */
bool items_are_present(struct items items);
struct items items_on_line(struct items items, uint32_t line);
const struct item *items_find_line(struct items items, uint32_t line); /* of kind ITEM_LINE, or NULL */

/* The statement that starts on the line, or else goes on there, or NULL. */
const struct item *items_statement_at(struct items items, uint32_t line);

void tally_add(struct tally *tally, enum state state);
struct totals totals_of(struct items items);
uint64_t count_doubted(struct items items, enum item_kind kind);
uint64_t tally_measured(struct tally tally);
bool tally_has_any(struct tally tally); /* measured or not */

/* The caller frees the list, in which the commonest cause is first. */
cause_list tally_causes(const struct coverage *coverage);

/* Like "83.21%", or "n/a" of nothing. Only all reads 100.00%, and only none 0.00%. */
struct percent_text tally_percent(struct tally tally);

struct items coverage_items(const struct coverage *coverage);
const struct covered_file *coverage_file(const struct coverage *coverage, const char *path);
const struct problem *coverage_incomplete(const struct coverage *coverage); /* the first such, or NULL */

const char *state_name(enum state state);
const char *side_view_name(int side);
const char *kind_name(enum item_kind kind, uint64_t count); /* "line" or "lines" */
const char *kind_key(enum item_kind kind, uint64_t count);  /* the same for programs */
const char *kind_heading(enum item_kind kind);
enum level kind_level(enum item_kind kind); /* the lowest that measures it */
