#include "store/shard/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/map.h"
#include "common/signals.h"
#include "common/system/git_head.h"
#include "store/journal/shared_ring.h"
#include "store/shard/database_header.h"
#include "store/shard/facts.h"
#include "store/shard/marker.h"
#include "store/shard/name.h"
#include "store/shard/rooms.h"

/* In an array's number: no fact declares it, so a reader leaves its bits out. */
#define UNDECLARED 0x80000000U

/* It keeps no descriptor, which the program could close, reuse or pass to a child. */
struct shard {
  char *database, *path;
  uint64_t flushed_bytes;
  struct buffer facts, events;
  struct map names, arrays;       /* hash -> number + 1 */
  struct map last_facts;          /* a subject -> hash of what was last said of it */
  struct shard_heritage heritage; /* its `units` include this shard's own */
  room_list rooms;
  struct live_state *live; /* in a room */
  bool out_of_memory, is_behind, was_behind, has_notes;
  bool has_news; /* the buffers hold results that the rooms do not */
};

/* The others come with every exit, and their lack is as harmless as after a kill. */
static bool is_news(struct fact fact) {
  return fact.tag != FACT_NAME && fact.tag != FACT_CAUSE && fact.tag != FACT_END;
}

static void add_fact(struct shard *shard, struct fact fact) {
  fact_write(fact, &shard->facts);
  shard->has_news |= is_news(fact);
}

/* Unless it repeats the last fact on its subject. A cause can change; any other fact is a subject of its own.
 */
static void add_fact_once(struct shard *shard, struct fact fact) {
  size_t start = shard->facts.size;
  fact_write(fact, &shard->facts);
  if (shard->facts.failed) return;
  uint64_t hash = hash_bytes(shard->facts.data + start, shard->facts.size - start) | 1;
  uint64_t subject = fact.tag == FACT_CAUSE ? fact.number : hash;
  if (map_get(&shard->last_facts, subject) == (int64_t)hash) return buffer_truncate(&shard->facts, start);
  shard->has_news |= is_news(fact);
  shard->out_of_memory |= !map_set(&shard->last_facts, subject, (int64_t)hash);
}

/* True if `key` had no number yet. */
static bool give_number(struct shard *shard, struct map *numbers, uint64_t key, uint32_t *number) {
  int64_t known = map_get(numbers, key);
  *number = (uint32_t)(known ? known - 1 : (int64_t)numbers->count);
  if (!known && !map_set(numbers, key, (int64_t)*number + 1)) shard->out_of_memory = true;
  return !known;
}

void shard_add_gpu(struct shard *shard, const struct shard_gpu *gpu) {
  add_fact_once(shard, (struct fact){FACT_GPU, gpu->device, .gpu = *gpu});
}

uint32_t shard_add_name(struct shard *shard, const char *name) {
  uint32_t number = 0;
  if (give_number(shard, &shard->names, hash_text(name), &number))
    add_fact(shard, (struct fact){FACT_NAME, number, .text = name});
  return number;
}

static void write_unit(struct shard *shard, uint32_t number, const struct notes_blob *notes) {
  struct notes head;
  if (map_get(&shard->heritage.units, notes->id) && notes_decode_head(notes, &head, &(struct error){0})) {
    add_fact(shard, (struct fact){FACT_INHERITED_UNIT, number, .inherited = {notes->id, head.root}});
    return;
  }
  add_fact(shard, (struct fact){FACT_UNIT, number, .unit = *notes});
  map_set(&shard->heritage.units, notes->id, true);
  shard->has_notes = true;
}

uint32_t shard_add_unit(struct shard *shard, const struct notes_blob *notes, const char *cause) {
  uint32_t number = 0;
  if (give_number(shard, &shard->arrays, notes->id, &number)) write_unit(shard, number, notes);
  const char *rebuild = notes_need_rebuild(notes);
  shard_set_array_cause(shard, number, rebuild ? rebuild : cause);
  if (!rebuild) return number;
  shard_add_problem(shard, "older-build", "code that an older cucov built is not measured; rebuild it", true);
  return number | UNDECLARED;
}

uint32_t shard_add_array(struct shard *shard, const char *name, enum side side, uint32_t listed_probes) {
  uint32_t number = 0;
  give_number(shard, &shard->arrays, hash_more_text(side, name), &number);
  add_fact_once(shard, (struct fact){FACT_ARRAY, number, .array = {name, side, listed_probes}});
  return number;
}

void shard_name_probe(struct shard *shard, uint32_t array, uint32_t probe, const char *name) {
  add_fact_once(shard, (struct fact){FACT_PROBE_NAME, array, .probe = {probe, name}});
}

void shard_set_array_cause(struct shard *shard, uint32_t array, const char *cause) {
  add_fact_once(shard, (struct fact){FACT_CAUSE, array, .text = cause});
}

void shard_add_plain_kernel(struct shard *shard, const char *name) {
  add_fact_once(shard, (struct fact){FACT_PLAIN_KERNEL, .number = shard_add_name(shard, name)});
}

void shard_add_objects(struct shard *shard, const char *names) {
  add_fact_once(shard, (struct fact){FACT_OBJECTS, .text = names});
}

void shard_add_graph_kernel(struct shard *shard, uint32_t kernel) {
  add_fact_once(shard, (struct fact){FACT_GRAPH_KERNEL, .number = kernel});
}

void shard_mark_inexact(struct shard *shard, uint32_t test) {
  if (test != SHARD_NO_TEST) add_fact_once(shard, (struct fact){FACT_INEXACT, .number = test});
}

void shard_set_default_test(struct shard *shard, uint32_t test) {
  add_fact(shard, (struct fact){FACT_DEFAULT_TEST, .number = test});
}

void shard_add_problem(struct shard *shard, const char *kind, const char *message, bool incomplete) {
  add_fact_once(shard, (struct fact){FACT_PROBLEM, .problem = {kind, message, incomplete}});
}

/* Events are many, so their numbers are gathered here and reach the buffer together. */
struct packer {
  struct buffer *out;
  size_t size;
  unsigned char bytes[512];
};

static void pack(struct packer *packer, uint64_t value) {
  enum { LONGEST_VARINT = 10 };
  if (packer->size > sizeof packer->bytes - LONGEST_VARINT) {
    buffer_add(packer->out, packer->bytes, packer->size);
    packer->size = 0;
  }
  unsigned char *at = packer->bytes + packer->size;
  for (; value >= 0x80; value >>= 7) *at++ = (unsigned char)(value | 0x80);
  *at++ = (unsigned char)value;
  packer->size = (size_t)(at - packer->bytes);
}

static void add_event(struct shard *shard, const uint64_t *fields, size_t field_count,
                      const struct shard_word *words, size_t word_count) {
  struct packer packer;
  packer.out = &shard->events;
  packer.size = 0;
  for (size_t i = 0; i < field_count; i++) pack(&packer, fields[i]);
  pack(&packer, word_count);
  for (size_t i = 0; i < word_count; i++) {
    pack(&packer, words[i].array);
    pack(&packer, words[i].word);
    pack(&packer, words[i].bits);
  }
  buffer_add(packer.out, packer.bytes, packer.size);
}

void shard_add_launch(struct shard *shard, const struct shard_launch *launch) {
  enum shard_tag tag = launch->provisional ? EVENT_PROVISIONAL : EVENT_LAUNCH;
  const uint64_t fields[] = {tag,
                             launch->order,
                             launch->start_ns,
                             launch->duration_ns,
                             launch->test,
                             launch->kernel,
                             launch->device,
                             launch->stream,
                             launch->finished ? 1 : 2 * launch->behind,
                             launch->grid[0],
                             launch->grid[1],
                             launch->grid[2],
                             launch->block[0],
                             launch->block[1],
                             launch->block[2]};
  add_event(shard, fields, LENGTH(fields), launch->words, launch->word_count);
  shard->has_news = true;
}

void shard_add_mirrored_bits(struct shard *shard, uint32_t test, const struct shard_word *words,
                             size_t word_count) {
  const uint64_t fields[] = {EVENT_BITS, (uint32_t)(test + 1)};
  add_event(shard, fields, LENGTH(fields), words, word_count);
}

void shard_add_bits(struct shard *shard, uint32_t test, const struct shard_word *words, size_t word_count) {
  shard_add_mirrored_bits(shard, test, words, word_count);
  shard->has_news |= word_count != 0;
}

uint64_t shard_size(const struct shard *shard) {
  return SHARD_FIRST_BATCH + shard->flushed_bytes;
}

size_t shard_unflushed_bytes(const struct shard *shard) {
  return shard->facts.size + shard->events.size;
}

bool shard_has_unflushed_facts(const struct shard *shard) {
  return shard->facts.size != 0;
}

/* Gives errno. The next try starts at the same offset and is no shorter, so it covers a half-written one. */
static int append_batch(struct shard *shard) {
  int descriptor =
      open(shard->path, O_WRONLY | O_CLOEXEC | (shard->flushed_bytes ? 0 : O_CREAT | O_EXCL), 0666);
  if (descriptor < 0) return errno;
  if (!shard->flushed_bytes) rooms_prepare_file(descriptor);
  size_t size = shard_batch_write(descriptor, shard_size(shard), &shard->facts, &shard->events);
  int cause = size ? 0 : errno;
  if (close(descriptor) && !cause && errno != EINTR) cause = errno;
  if (cause) return cause;
  shard->flushed_bytes += size;
  buffer_truncate(&shard->facts, 0);
  buffer_truncate(&shard->events, 0);
  return 0;
}

static void record_state(struct shard *shard, enum shard_state state) {
  shard->is_behind = state != SHARD_KEEPING_UP;
  shard->was_behind |= shard->is_behind;
  int descriptor = shard->flushed_bytes ? open(shard->path, O_WRONLY | O_CLOEXEC) : -1;
  if (descriptor < 0) return;
  struct held_signal held = signal_hold(SIGXFSZ);
  shard_state_write(descriptor, state);
  signal_release(&held, true);
  close(descriptor);
}

static bool write_out(struct shard *shard, struct error *error) {
  if (shard->out_of_memory || shard->facts.failed || shard->events.failed)
    return failure(error, "out of memory, so further coverage cannot be recorded");
  if (!shard_unflushed_bytes(shard)) return true;
  struct held_signal held = signal_hold(SIGXFSZ); /* from a limit on file size */
  int cause = append_batch(shard);
  signal_release(&held, true);
  if (!cause) return true;
  bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  return failure(error, "cannot write coverage beside %s: %s; %s", shard->database, strerror(cause),
                 is_full ? "free some space" : "set CUCOV_DB to a file in a folder that can be written");
}

bool shard_flush(struct shard *shard, struct error *error) {
  bool written = write_out(shard, error);
  shard->has_news &= !written;
  if (shard->live) shard->live->is_behind = shard->has_news;
  if (written == shard->is_behind) record_state(shard, written ? SHARD_KEEPING_UP : SHARD_BEHIND);
  return written;
}

void shard_note_unsaved(struct shard *shard, const char *reason) {
  add_fact_once(shard, (struct fact){FACT_UNSAVED, .text = reason});
}

void shard_note_lost_guest(struct shard *shard) {
  if (shard->live) shard->live->has_lost_guest = true;
}

static int add_room(struct shard *shard, size_t size) {
  if (!shard_flush(shard, &(struct error){0})) return EIO;
  uint64_t end = shard_size(shard);
  struct held_signal held = signal_hold(SIGXFSZ);
  int cause = rooms_add(&shard->rooms, shard->path, &end, size);
  signal_release(&held, true);
  shard->flushed_bytes = end - SHARD_FIRST_BATCH;
  return cause;
}

/* Gives memory in a room, and adds the fact that points to it. */
static void *map_place(struct shard *shard, enum shard_tag tag, uint32_t number, size_t size) {
  struct fact fact = {tag, number, .place = {.size = size}};
  void *memory = rooms_take(&shard->rooms, size, &fact.place.offset);
  int cause = memory ? 0 : add_room(shard, size);
  if (cause) {
    struct error reason, problem;
    error_set(&reason, "no file could be mapped beside the database (%s)", strerror(cause));
    error_set(&problem, "%s, so a process that ends abruptly loses results", reason.message);
    shard_note_unsaved(shard, reason.message);
    shard_add_problem(shard, "no-mapping", problem.message, false);
    return NULL;
  }
  if (!memory) memory = rooms_take(&shard->rooms, size, &fact.place.offset);
  add_fact(shard, fact);
  return memory;
}

unsigned char *shard_map_mirror(struct shard *shard, uint32_t array, size_t size) {
  return map_place(shard, FACT_MIRROR, array, size);
}

void *shard_map_slots(struct shard *shard, unsigned kind, size_t size) {
  return map_place(shard, FACT_SLOTS, kind, size);
}

void shard_add_range(struct shard *shard, uint32_t array, uint32_t first_word, uint32_t count) {
  add_fact_once(shard, (struct fact){FACT_RANGE, array, .place = {first_word, count}});
}

struct ring_label *shard_share_ring(struct shard *shard, uint32_t ring, size_t size, unsigned shift,
                                    uint64_t spare) {
  struct ring_label *label = shared_ring_create(size, shift, spare, shard->path);
  if (label) add_fact(shard, (struct fact){FACT_RING, ring, .place = {(uint64_t)label->id}});
  return label;
}

/* After a failed write the mirrors may hold the hits of earlier tests too. */
void shard_set_running_test(struct shard *shard, uint32_t test, bool is_own) {
  if (!shard->live)
    shard->live = map_place(shard, FACT_RUNNING_TEST, 0, sizeof *shard->live);
  else
    shard_flush(shard, &(struct error){0}); /* its name */
  if (!shard->live) return;
  struct running_test *running = &shard->live->running;
  struct running_test next = {shard->was_behind ? SHARD_NO_TEST : test, running->changes + 1U, is_own};
  __atomic_store(running, &next, __ATOMIC_RELEASE);
}

struct shard *shard_open(const char *database, const struct shard_process *process, struct error *error) {
  int64_t format = 0;
  if (!database_header_read(database, &format, error)) return NULL;
  struct shard *shard = calloc(1, sizeof *shard);
  if (!shard) {
    error_set(error, "out of memory, so coverage cannot be recorded");
    return NULL;
  }
  shard->database = strdup(database);
  shard->path = shard_name_new(database);
  shard->out_of_memory = !shard->database || !shard->path;
  struct git_head head = git_head_read(process->directory ? process->directory : "");
  const struct fact start = {FACT_PROCESS, .start = {*process, head.commit, head.branch}};
  fact_write(start, &shard->facts);
  if (shard_flush(shard, error)) {
    fact_write(start, &shard->facts); /* again, so that damage to one batch cannot orphan the rest */
    return shard;
  }
  marker_leave(database, JOB_UNRECORDED, "", process->run);
  shard_discard(shard);
  return NULL;
}

bool shard_end(struct shard *shard, bool (*take_in)(const char *database, const char *path, struct error *),
               struct error *error) {
  add_fact(shard, (struct fact){.tag = FACT_END});
  bool ok = shard_flush(shard, error);
  if (!ok) record_state(shard, SHARD_ENDED_BEHIND);
  rooms_release(&shard->rooms); /* the merge needs memory of its own */
  ok = ok && take_in(shard->database, shard->path, error);
  shard_abandon(shard);
  return ok;
}

void shard_abandon(struct shard *shard) {
  if (!shard) return;
  buffer_free(&shard->facts);
  buffer_free(&shard->events);
  map_free(&shard->names);
  map_free(&shard->arrays);
  map_free(&shard->last_facts);
  buffer_free(&shard->heritage.uids);
  map_free(&shard->heritage.units);
  rooms_release(&shard->rooms);
  free(shard->database);
  free(shard->path);
  free(shard);
}

void shard_discard(struct shard *shard) {
  if (shard->path) unlink(shard->path);
  shard_abandon(shard);
}

void shard_bequeath(struct shard *parent, struct shard_heritage *heritage) {
  if (parent->has_notes) buffer_add_string(&parent->heritage.uids, shard_name_uid(parent->path));
  if (!parent->is_behind && !parent->heritage.uids.failed) {
    *heritage = parent->heritage;
    parent->heritage = (struct shard_heritage){0};
  }
  shard_abandon(parent);
}

void shard_inherit(struct shard *shard, struct shard_heritage *heritage) {
  const struct buffer *uids = &heritage->uids;
  for (size_t at = 0; at < uids->size; at += strlen(uids->data + at) + 1)
    add_fact(shard, (struct fact){FACT_ANCESTOR, .text = uids->data + at});
  shard->heritage = *heritage;
  *heritage = (struct shard_heritage){0};
}
