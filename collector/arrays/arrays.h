/* The coverage arrays that the shard knows: a wrapper's unit, CUCOV_HIT's on each side, a program's own. */
#pragma once

#include "collector/base/index.h"
#include "common/binary/notes.h"

struct array {
  struct member member;
  unsigned generation; /* of the shard that `number` and `cause` speak of */
  uint32_t number;
  const char *cause;
  bool is_eager;           /* built with CUCOV_EAGER */
  bool loaded;             /* the driver loaded a module that holds it */
  struct notes_blob notes; /* a copy, for a unit whose module carried them */
  const char *name;        /* NULL for a unit */
  enum side side;
  uint32_t listed_probes;
};

/* These give NULL when memory runs out. An array lasts as long as the process, and so must `name`. */
struct array *array_of_unit(uint64_t id);
struct array *array_of_hand(enum side side);
struct array *array_of_program(const char *name, enum side side, uint32_t probes);

/* Tells the shard of a unit, or of its new cause. Causes are compared by address. */
void array_declare_unit(struct array *unit, const struct notes_blob *notes, const char *cause);
void array_keep_notes(struct array *unit, const struct notes_blob *notes);

void array_set_cause(struct array *array, const char *cause);

/* False if there is no shard, or for a unit whose notes never came. */
bool array_number(struct array *array, uint32_t *number);

/* Gives the cause to the units that array_keep_notes was called for. */
void arrays_set_cause_of_carried_units(const char *cause);
