#include "collector/arrays/arrays.h"

#include <stdlib.h>
#include <string.h>

#include "collector/base/output.h"

static struct index arrays;

struct array *array_of_unit(uint64_t id) {
  return index_obtain(&arrays, KEY(id, 0), sizeof(struct array));
}

struct array *array_of_program(const char *name, enum side side, uint32_t probes) {
  struct array *array = index_obtain(&arrays, KEY(name, 1 + side + 2 * (uint64_t)probes), sizeof *array);
  if (!array) return NULL;
  array->name = name;
  array->side = side;
  array->listed_probes = probes;
  return array;
}

struct array *array_of_hand(enum side side) {
  static const char name[] = "cucov";
  return array_of_program(name, side, 0);
}

static bool is_declared(const struct array *array) {
  return array->generation == output_generation();
}

void array_declare_unit(struct array *unit, const struct notes_blob *notes, const char *cause) {
  if (!output_shard() || (is_declared(unit) && unit->cause == cause)) return;
  struct notes head;
  struct error ignored;
  unit->is_eager = notes_decode_head(notes, &head, &ignored) && head.eager;
  unit->number = shard_add_unit(output_shard(), notes, cause);
  unit->generation = output_generation();
  unit->cause = cause;
  output_flush_if_large();
}

void array_keep_notes(struct array *unit, const struct notes_blob *notes) {
  if (!unit->notes.bytes) {
    void *copy = malloc(notes->size);
    if (copy)
      unit->notes = (struct notes_blob){memcpy(copy, notes->bytes, notes->size), notes->size, notes->id};
  }
  array_declare_unit(unit, notes, NULL);
}

bool array_number(struct array *array, uint32_t *number) {
  if (!output_shard()) return false;
  if (!is_declared(array) && array->name) {
    array->number = shard_add_array(output_shard(), array->name, array->side, array->listed_probes);
    array->generation = output_generation();
    array->cause = NULL;
  }
  if (!is_declared(array) && array->notes.bytes) array_declare_unit(array, &array->notes, NULL);
  *number = array->number;
  return is_declared(array);
}

void array_set_cause(struct array *array, const char *cause) {
  uint32_t number;
  if (!array_number(array, &number) || array->cause == cause) return;
  shard_set_array_cause(output_shard(), number, cause);
  array->cause = cause;
}

void arrays_set_cause_of_carried_units(const char *cause) {
  EACH_MEMBER(struct array, array, &arrays)
    if (array->notes.bytes) array_declare_unit(array, &array->notes, cause);
}
