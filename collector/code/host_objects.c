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
  unsigned char *mirror; /* NULL if it has none */
  uint32_t taken[];      /* a bit a probe: handed to the shard, and to be cleared */
};

/* Objects with the same probes share one, so a library that is opened again and again takes no more room. */
struct mirror {
  struct member member; /* keyed by the array and the size */
  unsigned generation;
  unsigned char *bytes;
};

static struct {
  struct index objects, mirrors;
  unsigned declared_generation, declared_revision;
  bool are_mirrors_stale; /* a write failed, so they hold earlier tests' hits too */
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

static bool has_host_probes(const struct object *object) {
  return object->host && object->source->hits && object->source->probe_count;
}

static unsigned char *obtain_mirror(const struct object *object) {
  size_t size = object->source->probe_count;
  struct mirror *mirror = index_obtain(&state.mirrors, KEY(object->host, size), sizeof *mirror);
  uint32_t number;
  if (object->host_notes.bytes) array_declare_unit(object->host, &object->host_notes, NULL);
  if (!mirror) problem_out_of_memory();
  if (!mirror || !array_number(object->host, &number)) return NULL;
  if (mirror->generation != output_generation())
    mirror->bytes = shard_map_mirror(output_shard(), number, size);
  mirror->generation = output_generation();
  return mirror->bytes;
}

static void connect_mirror(struct object *object) {
  const struct cucov_object *source = object->source;
  if (!has_host_probes(object)) return;
  if (source->layout < CUCOV_LAYOUT) {
    if (output_shard()) shard_note_unsaved(output_shard(), "an older cucov built part of the program");
    return;
  }
  object->mirror = obtain_mirror(object);
  uint64_t distance = object->mirror ? (uintptr_t)object->mirror - (uintptr_t)source->hits : 0;
  __atomic_store_n(source->mirror_distance, distance, __ATOMIC_RELEASE);
}

/* Most are, so it is worth testing eight at a time. */
__attribute__((no_sanitize("thread"))) static bool are_32_idle(const unsigned char *hits) {
  uint64_t eights[4];
  memcpy(eights, hits, sizeof eights);
  return !((eights[0] | eights[1] | eights[2] | eights[3]) &
           UINT64_C(0x0101010101010101) * CUCOV_HIT_PENDING);
}

static bool is_pending(const unsigned char *hit) {
  return __atomic_load_n(hit, __ATOMIC_RELAXED) & CUCOV_HIT_PENDING;
}

static void clear_pending(unsigned char *hit) {
  __atomic_fetch_and(hit, (unsigned char)~CUCOV_HIT_PENDING, __ATOMIC_RELEASE);
}

static uint32_t pending_word(const unsigned char *all, size_t count, size_t word) {
  size_t left = count - word * 32;
  const unsigned char *hits = all + word * 32;
  if (left >= 32 && are_32_idle(hits)) return 0;
  uint32_t bits = 0;
  for (size_t i = 0; i < 32 && i < left; i++) bits |= (uint32_t)is_pending(&hits[i]) << i;
  return bits;
}

/* Notes the pending hits in `taken`. A guest's are only in the mirror. */
static void find_hits(struct object *object) {
  size_t count = has_host_probes(object) ? object->source->probe_count : 0;
  const unsigned char *mirror = state.are_mirrors_stale ? NULL : object->mirror;
  for (size_t word = 0; word < words_for(count); word++)
    object->taken[word] =
        pending_word(object->source->hits, count, word) | (mirror ? pending_word(mirror, count, word) : 0);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `probe` is declared */
#define EACH_TAKEN(probe, object)                                                \
  for (size_t word = 0; word < words_for((object)->source->probe_count); word++) \
    for (size_t bits = (object)->taken[word], probe;                             \
         bits && (probe = word * 32 + __builtin_ctzl(bits), true); bits &= bits - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Another library's constructor may have called into it already. */
static void mirror_early_hits(struct object *object) {
  if (!object->mirror) return;
  find_hits(object);
  EACH_TAKEN(probe, object) __atomic_store_n(&object->mirror[probe], CUCOV_HIT_BYTE, __ATOMIC_RELAXED);
}

void objects_attach(const struct cucov_object *source) {
  if (source->layout > CUCOV_LAYOUT) {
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
  connect_mirror(object);
  mirror_early_hits(object);
}

static bool take_out_of_range(const struct cucov_object *source) {
  if (source->kind != CUCOV_OBJECT_HAND || !is_pending(&source->hits[source->probe_count])) return false;
  clear_pending(&source->hits[source->probe_count]);
  return true;
}

static void take_hits(struct object *object, shard_words *words) {
  if (!has_host_probes(object)) return;
  find_hits(object);
  for (size_t word = 0; word < words_for(object->source->probe_count); word++) {
    uint32_t number;
    if (!object->taken[word]) continue;
    declare(object);
    size_t count = words->count;
    if (array_number(object->host, &number)) words_add(words, number, word, object->taken[word]);
    if (words->count == count) object->taken[word] = 0; /* memory ran out, so the mirror must keep them */
  }
  if (take_out_of_range(object->source))
    problem(PROBLEM_NOTED, "probe-out-of-range",
            "CUCOV_HIT got a probe number out of range on the host, and set nothing; raise CUCOV_PROBES");
}

/* A probe sets its mirror first, and this clears it first. So a hit that is pending is always mirrored. */
static void clear_taken(const struct object *object, bool are_written) {
  EACH_TAKEN(probe, object) {
    if (object->mirror && are_written) __atomic_store_n(&object->mirror[probe], 0, __ATOMIC_RELAXED);
    clear_pending(&object->source->hits[probe]);
  }
}

/* False if the mirrors are all that the file has of them. */
static bool write_hits(shard_words *words) {
  if (!words_tidy(words)) return true;
  shard_add_mirrored_bits(output_shard(), tests_number(tests_interval()), words->items, words->count);
  bool are_written = output_flush();
  state.are_mirrors_stale |= !are_written;
  return are_written;
}

void objects_take_hits(void) {
  if (output_is_congested()) { /* they stay pending, and will count for a later test too */
    tests_mark_inexact(one_interval(tests_interval()));
    return;
  }
  SCOPED_FREE shard_words words = {0};
  EACH_MEMBER(struct object, object, &state.objects) take_hits(object, &words);
  bool are_written = write_hits(&words);
  EACH_MEMBER(struct object, object, &state.objects) clear_taken(object, are_written);
}

void objects_detach(const struct cucov_object *source) {
  struct object *object = index_find(&state.objects, KEY(source, 0));
  if (!object) return;
  SCOPED_FREE shard_words words = {0};
  take_hits(object, &words);
  clear_taken(object, write_hits(&words));
  if (output_is_open()) declare(object);
  free(object->targets.items);
  index_destroy(&state.objects, object);
}

void objects_after_fork(void) {
  state.are_mirrors_stale = false;
  EACH_MEMBER(struct object, object, &state.objects) {
    object->mirror = NULL;
    find_hits(object);
    clear_taken(object, false);
    take_out_of_range(object->source);
    connect_mirror(object);
  }
}

bool objects_have_host_probes(void) {
  EACH_MEMBER(struct object, object, &state.objects)
    if (has_host_probes(object)) return true;
  return false;
}

const struct notes_blob *objects_notes_of(const struct array *unit) {
  EACH_MEMBER(struct object, object, &state.objects) {
    EACH(target, &object->targets)
      if (target->unit == unit) return &target->notes;
  }
  return NULL;
}
