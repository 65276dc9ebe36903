#include "collector/code/host_objects.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/targets.h"
#include "collector/base/output.h"
#include "collector/base/test_names.h"
#include "collector/base/words.h"

enum { NAMED_ON_DEVICE = 1, NAMED_ON_HOST = 2 };

struct object {
  struct member member;
  const struct cucov_object *source;
  struct array *host; /* NULL if it has no host probes */
  struct notes_blob host_notes;
  LIST(struct device_target) targets;
  unsigned generation, revision;
  uint32_t credited[]; /* a bit a probe: the running test has it already */
};

static struct {
  struct index objects;
  unsigned declared_generation, declared_revision;
} state;

static void add_notes(struct object *object, const struct notes_blob *blob) {
  struct notes head;
  struct error error;
  if (!notes_decode_head(blob, &head, &error)) {
    problem(PROBLEM_INCOMPLETE, "bad-notes", "%s", error.message);
    return;
  }
  struct device_target target = {array_of_unit(blob->id), *blob, head.arch};
  if (head.side == SIDE_HOST) {
    object->host = target.unit;
    object->host_notes = *blob;
  }
  if (!target.unit || (head.side == SIDE_DEVICE && !LIST_TRY_ADD(&object->targets, target)))
    problem_out_of_memory();
}

static void name_probes(const struct cucov_object *source, enum side side, uint32_t mask) {
  struct array *array = array_of_hand(side);
  uint32_t number;
  for (size_t i = 0; array && i < source->name_count; i++) {
    const struct cucov_probe_name *name = &source->names[i];
    if (name->name && name->sides & mask && array_number(array, &number))
      shard_name_probe(output_shard(), number, name->probe, name->name);
  }
}

static void introduce(const struct object *object) {
  if (object->source->problem) problem(PROBLEM_NOTED, "host-object", "%s", object->source->problem);
  if (object->host_notes.bytes && object->host) array_declare_unit(object->host, &object->host_notes, NULL);
  if (object->source->kind != CUCOV_OBJECT_HAND) return;
  name_probes(object->source, SIDE_DEVICE, NAMED_ON_DEVICE);
  name_probes(object->source, SIDE_HOST, NAMED_ON_HOST);
}

static void declare(struct object *object) {
  if (!output_shard()) return;
  bool is_new = object->generation != output_generation();
  if (!is_new && object->revision == targets_revision()) return;
  object->generation = output_generation();
  object->revision = targets_revision();
  if (is_new) introduce(object);
  targets_declare(object->targets.items, object->targets.count);
  struct array *hand = object->source->kind == CUCOV_OBJECT_HAND ? array_of_hand(SIDE_DEVICE) : NULL;
  if (hand) array_set_cause(hand, targets_common_cause());
}

void objects_declare(void) {
  if (!output_is_open()) return;
  if (state.declared_generation == output_generation() && state.declared_revision == targets_revision())
    return;
  state.declared_generation = output_generation();
  state.declared_revision = targets_revision();
  EACH_MEMBER(struct object, object, &state.objects) declare(object);
}

void objects_attach(const struct cucov_object *source) {
  if (source->layout != CUCOV_LAYOUT) {
    problem(
        PROBLEM_INCOMPLETE, "newer-layout",
        "part of the program was built by a newer cucov (layout %u) and is not measured; upgrade this one",
        source->layout);
    return;
  }
  if (index_find(&state.objects, KEY(source, 0))) return;
  size_t size = sizeof(struct object) + words_for(source->probe_count) * sizeof(uint32_t);
  struct object *object = index_create(&state.objects, KEY(source, 0), size);
  if (!object) {
    problem_out_of_memory();
    return;
  }
  object->source = source;
  if (source->kind == CUCOV_OBJECT_HAND) object->host = array_of_hand(SIDE_HOST);
  struct notes_blob blob;
  for (size_t offset = 0; notes_find(source->notes, source->notes_size, &offset, &blob);)
    add_notes(object, &blob);
  declare(object);
}

/* Hits are left pending until the test ends, so that threads go on sharing their cache lines. */
static bool take_hit(unsigned char *hit, bool ending) {
  if (!(__atomic_load_n(hit, __ATOMIC_RELAXED) & CUCOV_HIT_PENDING)) return false;
  if (ending) __atomic_fetch_and(hit, (unsigned char)~CUCOV_HIT_PENDING, __ATOMIC_RELAXED);
  return true;
}

/* Most are, so it is worth testing eight at a time. */
__attribute__((no_sanitize("thread"))) static bool are_32_idle(const unsigned char *hits) {
  uint64_t eights[4];
  memcpy(eights, hits, sizeof eights);
  return !((eights[0] | eights[1] | eights[2] | eights[3]) &
           UINT64_C(0x0101010101010101) * CUCOV_HIT_PENDING);
}

static uint32_t take_word(const struct cucov_object *source, size_t word, bool ending) {
  size_t left = source->probe_count - word * 32;
  unsigned char *hits = source->hits + word * 32;
  if (left >= 32 && are_32_idle(hits)) return 0;
  uint32_t bits = 0;
  for (size_t i = 0; i < 32 && i < left; i++) bits |= (uint32_t)take_hit(&hits[i], ending) << i;
  return bits;
}

static void take_hits(struct object *object, bool ending, shard_words *words) {
  const struct cucov_object *source = object->source;
  if (!object->host || !source->hits) return;
  for (size_t word = 0; word < words_for(source->probe_count); word++) {
    uint32_t bits = take_word(source, word, ending), fresh = bits & ~object->credited[word], number;
    object->credited[word] = ending ? 0 : object->credited[word] | bits;
    if (!fresh) continue;
    declare(object);
    if (array_number(object->host, &number)) words_add(words, number, word, fresh);
  }
  if (source->kind == CUCOV_OBJECT_HAND && take_hit(&source->hits[source->probe_count], true))
    problem(PROBLEM_NOTED, "probe-out-of-range",
            "CUCOV_HIT got a probe number out of range on the host, and set nothing; raise CUCOV_PROBES");
}

void objects_take_hits(bool ending) {
  static shard_words words;
  if (output_is_congested()) { /* they stay pending, and will count for a later test too */
    if (ending) tests_mark_inexact(one_interval(tests_interval()));
    return;
  }
  EACH_MEMBER(struct object, object, &state.objects) take_hits(object, ending, &words);
  tests_credit(one_interval(tests_interval()), &words);
}

void objects_detach(const struct cucov_object *source) {
  struct object *object = index_find(&state.objects, KEY(source, 0));
  if (!object) return;
  SCOPED_FREE shard_words words = {0};
  take_hits(object, true, &words);
  if (words_tidy(&words))
    shard_add_bits(output_shard(), tests_number(tests_interval()), words.items, words.count);
  if (output_is_open()) declare(object);
  free(object->targets.items);
  index_destroy(&state.objects, object);
}

void objects_discard_hits(void) {
  EACH_MEMBER(struct object, object, &state.objects) {
    const struct cucov_object *source = object->source;
    if (!source->hits) continue;
    for (size_t word = 0; word < words_for(source->probe_count); word++) {
      take_word(source, word, true);
      object->credited[word] = 0;
    }
    if (source->kind == CUCOV_OBJECT_HAND) take_hit(&source->hits[source->probe_count], true);
  }
}

bool objects_have_host_probes(void) {
  EACH_MEMBER(struct object, object, &state.objects)
    if (object->host && object->source->hits && object->source->probe_count) return true;
  return false;
}

const struct notes_blob *objects_notes_of(const struct array *unit) {
  EACH_MEMBER(struct object, object, &state.objects) {
    EACH(target, &object->targets)
      if (target->unit == unit) return &target->notes;
  }
  return NULL;
}
