#include "store/shard/remains.h"

#include <errno.h>

#include "common/scoped.h"
#include "store/journal/shared_ring.h"

/* The caller frees it. NULL if it does not lie in the file. */
static void *read_place(struct batch_reader *reader, struct place place) {
  if (place.offset > reader->whole_bytes || place.size > reader->whole_bytes - place.offset) return NULL;
  void *bytes = malloc(place.size + 1);
  if (!bytes) reader->error = ENOMEM;
  if (bytes && shard_read_at(reader, place.offset, bytes, place.size)) return bytes;
  free(bytes);
  return NULL;
}

static struct live_state read_live_state(const struct shard_facts *facts, struct batch_reader *reader) {
  struct live_state live = {.running = {SHARD_NO_TEST, 0, true}};
  EACH(fact, &facts->list)
    if (fact->tag == FACT_RUNNING_TEST) shard_read_at(reader, fact->place.offset, &live, sizeof live);
  return live;
}

/* Its test counts only if the facts name it. A process that still runs may be ahead of them. */
static struct running_test read_running_test(const struct shard_facts *facts, struct batch_reader *reader) {
  struct running_test running = read_live_state(facts, reader).running;
  EACH(fact, &facts->list)
    if (fact->tag == FACT_NAME && fact->number == running.test) return running;
  running.test = SHARD_NO_TEST;
  return running;
}

static void read_mirror(struct remains *remains, const struct fact *mirror, struct batch_reader *reader) {
  SCOPED_FREE LIST(unsigned char) hits = {read_place(reader, mirror->place), mirror->place.size, 0};
  struct shard_word word = {.array = mirror->number};
  EACH(hit, &hits) {
    size_t probe = (size_t)(hit - hits.items);
    word.bits |= (uint32_t)(*hit != 0) << probe % 32;
    remains->amount += *hit != 0;
    if (probe % 32 < 31 && probe + 1 < hits.count) continue;
    if (word.bits && !LIST_TRY_ADD(&remains->host_words, word)) reader->error = ENOMEM;
    word = (struct shard_word){word.array, word.word + 1, 0};
  }
}

void remains_read(struct remains *remains, const struct shard_facts *facts, struct batch_reader *reader) {
  remains->running = (struct running_test){SHARD_NO_TEST, 0, true};
  struct live_state live = read_live_state(facts, reader);
  remains->is_behind = live.is_behind;
  remains->has_lost_guest = live.has_lost_guest;
  remains->amount += remains->is_behind + remains->has_lost_guest;
  if (facts->ended) return;
  remains->running = read_running_test(facts, reader);
  EACH(fact, &facts->list) {
    if (fact->tag == FACT_MIRROR) read_mirror(remains, fact, reader);
    if (fact->tag == FACT_UNSAVED) remains->unsaved = fact->text;
  }
  if (read_running_test(facts, reader).changes != remains->running.changes)
    remains->running.test = SHARD_NO_TEST;
}

static bool counts(uint64_t until, const struct batch_reader *reader) {
  return reader->whole_bytes <= until;
}

static void read_slots(struct journal *journal, const struct fact *slots, struct batch_reader *reader) {
  SCOPED_FREE void *bytes = read_place(reader, slots->place);
  const struct journal_call *calls = slots->number == SLOT_CALL ? bytes : NULL;
  const struct journal_entry *entries = slots->number == SLOT_ENTRY ? bytes : NULL;
  for (size_t i = 0; calls && i < slots->place.size / sizeof *calls; i++)
    if (counts(calls[i].until, reader) && !LIST_TRY_ADD(&journal->calls, calls[i])) reader->error = ENOMEM;
  for (size_t i = 0; entries && i < slots->place.size / sizeof *entries; i++)
    if (counts(entries[i].until, reader) && !LIST_TRY_ADD(&journal->entries, entries[i]))
      reader->error = ENOMEM;
}

static bool read_ring(struct remains *remains, const struct fact *ring, const char *uid) {
  SCOPED_FREE logged_list unread = {0};
  bool has_dropped = false, fits = shared_ring_read((int)ring->place.offset, uid, &unread, &has_dropped);
  if (has_dropped) remains->unsaved = "kernels had logged faster than the collector could read";
  EACH(entry, &unread)
    fits = fits &&
           LIST_TRY_ADD(&remains->journal.entries, (struct journal_entry){SLOT_IN_USE, *entry, ring->number});
  return fits;
}

void remains_read_journal(struct remains *remains, const struct shard_facts *facts,
                          struct batch_reader *reader, const char *uid) {
  struct journal *journal = &remains->journal;
  if (facts->ended) return;
  EACH(fact, &facts->list) {
    if (fact->tag == FACT_SLOTS) read_slots(journal, fact, reader);
    if (fact->tag == FACT_RING && !read_ring(remains, fact, uid)) reader->error = ENOMEM;
    if (fact->tag != FACT_RANGE) continue;
    struct word_range range = {fact->number, (uint32_t)fact->place.offset, (uint32_t)fact->place.size};
    if (!LIST_TRY_ADD(&journal->ranges, range)) reader->error = ENOMEM;
  }
  remains->amount += journal->calls.count + journal->entries.count;
}

void remains_remove_rings(const struct shard_facts *facts, const char *uid) {
  EACH(fact, &facts->list)
    if (fact->tag == FACT_RING && !facts->ended) shared_ring_remove((int)fact->place.offset, uid);
}

int64_t remains_progress(const struct remains *remains, const struct batch_reader *reader) {
  const uint64_t scale = 1 << 20;
  return (int64_t)(reader->whole_bytes * scale + (remains->amount < scale ? remains->amount : scale - 1));
}

bool remains_are_blank(const struct remains *remains, const struct shard_facts *facts) {
  EACH(fact, &facts->list)
    if (fact->tag == FACT_UNIT || fact->tag == FACT_PROBLEM || fact->tag == FACT_DEFAULT_TEST) return false;
  return !remains->running.is_own && !remains->amount && !remains->unsaved && !facts->has_events;
}

void remains_free(struct remains *remains) {
  free(remains->host_words.items);
  free(remains->journal.calls.items);
  free(remains->journal.entries.items);
  free(remains->journal.ranges.items);
}
