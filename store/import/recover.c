#include "store/import/recover.h"

#include <string.h>

#include "common/hash.h"
#include "common/scoped.h"

/* An entry with probes. */
struct finding {
  struct logged logged;
  struct shard_word word;
  struct journal_call *owner; /* NULL while unknown */
  uint32_t test;              /* of all the calls that were open at its position */
};

/* A grid id that must be that of a kernel call without a record. */
struct stray {
  uint64_t who, position;
  size_t earliest; /* of those calls */
};

/* Calls whose positions include a given one. With a count of 1, the sum is that call's. */
struct tally {
  size_t count;
  uintptr_t sum;
};

typedef LIST(struct journal_call *) call_list;

/* The work on one ring. */
struct matcher {
  struct recovery *recovery;
  const struct journal *journal;
  call_list calls;               /* by sequence */
  LIST(struct finding) findings; /* by position */
  LIST(struct stray) strays;
  struct map owners;  /* an entry's `who` -> its call */
  struct map started; /* the calls that have entries */
  bool may_infer;
  struct tally kernels, replays, all;
  struct map open_tests; /* test -> how many of `all` are its */
  LIST(struct queue_tail) tails;
  struct map tail_of_queue; /* index + 1 */
};

#define NEED(matcher, success) ((matcher)->recovery->is_out_of_memory |= !(success))

static struct journal_call *call_at(const struct map *map, uint64_t key) {
  return (struct journal_call *)(intptr_t)map_get(map, key);
}

static uint64_t mark_of(const struct journal_call *call) {
  return (uint64_t)MARK_CALL << MARK_SHIFT | call->correlation;
}

/* A queue is the calls of one thread in one stream. */
static uint64_t queue_of(uint64_t thread, uint64_t stream) {
  return hash_more(thread, &stream, sizeof stream);
}

static uint64_t all_queues_of(const struct journal_call *call) {
  return ~queue_of(call->thread, call->context);
}

static bool is_untied_kernel(const struct journal_call *call) {
  return !call->is_replay && !call->grid_id;
}

/* ---- What the journal says outright ---- */

static int compare_word_with_range(const void *word, const void *item) {
  const struct word_range *range = item;
  uint32_t sought = *(const uint32_t *)word;
  return sought < range->first_word ? -1 : sought - range->first_word >= range->count;
}

static void take_entry(struct matcher *matcher, const struct logged *entry) {
  const struct journal *journal = matcher->journal;
  uint64_t mark = entry->who >> MARK_SHIFT;
  if (entry->word == CUCOV_FENCE_WORD && (mark == MARK_REPLAY || mark == MARK_CALL)) {
    struct journal_call *call =
        call_at(&matcher->owners, (uint64_t)MARK_CALL << MARK_SHIFT | (uint32_t)entry->who);
    if (call) journal_note_mark(call, (enum mark)mark, entry->position);
  }
  const struct word_range *range = journal->ranges.count
                                       ? bsearch(&entry->word, journal->ranges.items, journal->ranges.count,
                                                 sizeof *range, compare_word_with_range)
                                       : NULL;
  if (!range) return;
  struct shard_word word = {range->array, entry->word - range->first_word, entry->bits};
  NEED(matcher, LIST_TRY_ADD(&matcher->findings, (struct finding){*entry, word, NULL, SHARD_NO_TEST}));
}

static void take_ring(struct matcher *matcher, uint64_t ring) {
  EACH(call, &matcher->journal->calls) {
    matcher->may_infer &= !call->is_untellable; /* its kernels may log anywhere */
    if (call->ring != ring) continue;
    NEED(matcher,
         LIST_TRY_ADD(&matcher->calls, call) && map_set(&matcher->owners, mark_of(call), (intptr_t)call));
    if (call->grid_id) NEED(matcher, map_set(&matcher->owners, call->grid_id, (intptr_t)call));
  }
  EACH(entry, &matcher->journal->entries)
    if (entry->ring == ring) take_entry(matcher, &entry->logged);
}

/* A replay with a fence only at its end starts after that of the one before it in its queue. */
static void infer_starts(struct matcher *matcher) {
  SCOPED(map_free) struct map ends = {0}; /* queue -> position */
  EACH(each, &matcher->calls) {
    struct journal_call *call = *each;
    if (!call->is_replay || !call->starts_early) continue;
    uint64_t queue = queue_of(call->thread, call->stream), earlier = (uint64_t)map_get(&ends, queue);
    if (earlier > call->start && earlier < call->end) call->start = earlier;
    if (call->end && call->end != NO_POSITION) NEED(matcher, map_set(&ends, queue, (int64_t)call->end));
  }
}

/* A call that has started shows that those before it in its queue have ended, and its fence shows by when. */
static void infer_ends(struct matcher *matcher) {
  SCOPED(map_free) struct map next = {0}; /* queue -> the earliest such call so far */
  for (size_t i = matcher->calls.count; i--;) {
    struct journal_call *call = matcher->calls.items[i];
    uint64_t queue = queue_of(call->thread, call->stream);
    const struct journal_call *later = call_at(&next, queue);
    if (later) call->has_ended = true;
    if (later && later->has_fence && later->start < call->end) call->end = later->start;
    bool has_started = call->has_fence || map_get(&matcher->started, (uintptr_t)call);
    if ((call->has_ended && !later) || (has_started && !call->starts_early))
      NEED(matcher, map_set(&next, queue, (intptr_t)call));
  }
}

/* ---- By position ---- */

static void count_in(struct tally *tally, uintptr_t value, int change) {
  tally->count += (size_t)change;
  tally->sum += value * (uintptr_t)change;
}

static void count_open(struct matcher *matcher, const struct journal_call *call, int change) {
  if (call->start >= call->end) return;
  if (call->is_replay) count_in(&matcher->replays, (uintptr_t)call, change);
  if (is_untied_kernel(call)) count_in(&matcher->kernels, (uintptr_t)call, change);
  count_in(&matcher->all, call->test, change);
  int64_t count = map_get(&matcher->open_tests, call->test) + change;
  if (count)
    NEED(matcher, map_set(&matcher->open_tests, call->test, count));
  else
    map_remove(&matcher->open_tests, call->test);
}

static void place(struct matcher *matcher, struct finding *finding, struct map *seen) {
  uint64_t who = finding->logged.who;
  if (matcher->open_tests.count == 1) finding->test = (uint32_t)(matcher->all.sum / matcher->all.count);
  if (!matcher->may_infer || who >> MARK_SHIFT || call_at(&matcher->owners, who)) return;
  if (matcher->replays.count == 1 && !matcher->kernels.count)
    finding->owner = (struct journal_call *)matcher->replays.sum;
  if (matcher->replays.count || map_get(seen, who)) return;
  NEED(matcher, map_set(seen, who, true) &&
                    LIST_TRY_ADD(&matcher->strays, (struct stray){who, finding->logged.position, 0}));
  if (matcher->kernels.count == 1)
    NEED(matcher, map_set(&matcher->owners, who, (intptr_t)matcher->kernels.sum));
}

static int compare_starts(const void *left, const void *right) {
  return ORDER((*(struct journal_call *const *)left)->start, (*(struct journal_call *const *)right)->start);
}

static int compare_ends(const void *left, const void *right) {
  return ORDER((*(struct journal_call *const *)left)->end, (*(struct journal_call *const *)right)->end);
}

static void sweep(struct matcher *matcher) {
  SCOPED_FREE call_list starts = {0}, ends = {0};
  SCOPED(map_free) struct map seen = {0};
  EACH(call, &matcher->calls) NEED(matcher, LIST_TRY_ADD(&starts, *call) && LIST_TRY_ADD(&ends, *call));
  if (matcher->recovery->is_out_of_memory) return;
  LIST_SORT(&starts, compare_starts);
  LIST_SORT(&ends, compare_ends);
  size_t opened = 0, closed = 0;
  EACH(finding, &matcher->findings) {
    uint64_t position = finding->logged.position;
    for (; opened < starts.count && starts.items[opened]->start <= position; opened++)
      count_open(matcher, starts.items[opened], 1);
    for (; closed < ends.count && ends.items[closed]->end <= position; closed++)
      count_open(matcher, ends.items[closed], -1);
    place(matcher, finding, &seen);
  }
}

/* ---- By order: the launches of one thread get rising grid ids, though some may log nothing ---- */

static bool fits(const struct journal_call *call, const struct stray *stray) {
  return call->start <= stray->position && stray->position < call->end && call->least_grid_id <= stray->who;
}

static int compare_strays(const void *left, const void *right) {
  return ORDER(((const struct stray *)left)->who, ((const struct stray *)right)->who);
}

/* False if they are of several threads. */
static bool list_untied_kernels(struct matcher *matcher, call_list *kernels) {
  uint64_t least = 0;
  EACH(each, &matcher->calls) {
    struct journal_call *call = *each;
    if (!is_untied_kernel(call)) continue;
    if (kernels->count && kernels->items[0]->thread != call->thread) return false;
    if (call->least_grid_id < least) call->least_grid_id = least;
    least = call->least_grid_id + 1;
    NEED(matcher, LIST_TRY_ADD(kernels, call));
  }
  return true;
}

/* An id is a call's if that is both the earliest and the latest that leaves calls for all other ids. */
static void match_in_order(struct matcher *matcher) {
  SCOPED_FREE call_list kernels = {0};
  if (!list_untied_kernels(matcher, &kernels)) return;
  LIST_SORT(&matcher->strays, compare_strays);
  size_t next = 0;
  EACH(stray, &matcher->strays) {
    while (next < kernels.count && !fits(kernels.items[next], stray)) next++;
    if (next == kernels.count) return;
    stray->earliest = next++;
  }
  next = kernels.count;
  for (size_t i = matcher->strays.count; i--;) {
    const struct stray *stray = &matcher->strays.items[i];
    while (!fits(kernels.items[--next], stray)) continue;
    if (next == stray->earliest)
      NEED(matcher, map_set(&matcher->owners, stray->who, (intptr_t)kernels.items[next]));
  }
}

/* ---- The rows ---- */

static void doubt_tests(struct matcher *matcher, uint64_t first, uint64_t last) {
  EACH(call, &matcher->calls)
    if ((*call)->start <= last && (*call)->end > first)
      NEED(matcher, map_set(&matcher->recovery->inexact_tests, (*call)->test, true));
}

/* Leaves only the findings that have an owner. */
static void set_loose_apart(struct matcher *matcher) {
  size_t kept = 0;
  uint64_t first_doubt = NO_POSITION, last_doubt = 0;
  EACH(finding, &matcher->findings) {
    if (!finding->owner) finding->owner = call_at(&matcher->owners, finding->logged.who);
    if (finding->owner) {
      NEED(matcher, map_set(&matcher->started, (uintptr_t)finding->owner, true));
      matcher->findings.items[kept++] = *finding;
      continue;
    }
    NEED(matcher, LIST_TRY_ADD(&matcher->recovery->loose, (struct loose_word){finding->test, finding->word}));
    if (finding->test != SHARD_NO_TEST) continue;
    last_doubt = finding->logged.position;
    if (first_doubt == NO_POSITION) first_doubt = last_doubt;
  }
  matcher->findings.count = kept;
  if (first_doubt != NO_POSITION) doubt_tests(matcher, first_doubt, last_doubt);
}

static uint64_t order_of(const struct finding *finding) {
  return launch_order(finding->owner->sequence, finding->owner->is_replay ? finding->logged.who : 0);
}

static int compare_owners(const void *left, const void *right) {
  const struct finding *a = left, *b = right;
  return a->owner != b->owner ? ORDER(a->owner, b->owner) : ORDER(order_of(a), order_of(b));
}

static struct shard_launch row_of(const struct journal_call *call, uint64_t order, uint64_t awaited) {
  struct shard_launch row = {.order = order,
                             .test = call->test,
                             .kernel = call->kernel,
                             .finished = call->has_ended,
                             .behind = launch_behind(order, awaited),
                             .device = call->device};
  memcpy(row.grid, call->grid, sizeof row.grid);
  memcpy(row.block, call->block, sizeof row.block);
  return row;
}

/* Calls come in their order. */
static uint64_t awaited_by(struct matcher *matcher, const struct journal_call *call) {
  uint64_t queue = queue_of(call->thread, call->stream);
  if (!map_get(&matcher->tail_of_queue, queue))
    NEED(matcher, LIST_TRY_ADD(&matcher->tails, (struct queue_tail){0}) &&
                      map_set(&matcher->tail_of_queue, queue, (int64_t)matcher->tails.count));
  int64_t tail = map_get(&matcher->tail_of_queue, queue);
  return tail ? queue_tail_add(&matcher->tails.items[tail - 1], call->sequence, call->is_replay,
                               call->starts_early)
              : 0;
}

/* A replay has a row for each node that logged and, until it has ended, one for those that may follow. */
static void add_rows(struct matcher *matcher, struct shard_word **words) {
  struct recovery *recovery = matcher->recovery;
  LIST_SORT(&matcher->findings, compare_owners);
  const struct finding *finding = matcher->findings.items,
                       *end = finding ? finding + matcher->findings.count : NULL;
  EACH(each, &matcher->calls) {
    const struct journal_call *call = *each;
    uint64_t awaited = awaited_by(matcher, call);
    bool has_row = false;
    for (; finding != end && finding->owner == call; has_row = true) {
      struct shard_launch row = row_of(call, order_of(finding), awaited);
      row.words = *words;
      for (; finding != end && finding->owner == call && order_of(finding) == row.order; row.word_count++)
        *(*words)++ = finding++->word;
      NEED(matcher, LIST_TRY_ADD(&recovery->launches, row));
    }
    if (call->is_replay ? !call->has_ended : !has_row)
      NEED(matcher, LIST_TRY_ADD(&recovery->launches,
                                 row_of(call, launch_order(call->sequence, call->is_replay ? LAST_NODE : 0),
                                        awaited)));
  }
}

static void recover_ring(struct journal *journal, uint64_t ring, struct recovery *recovery,
                         struct shard_word **words) {
  struct matcher matcher = {recovery, journal, .may_infer = true};
  take_ring(&matcher, ring);
  infer_starts(&matcher);
  infer_ends(&matcher);
  sweep(&matcher);
  match_in_order(&matcher);
  set_loose_apart(&matcher);
  infer_ends(&matcher);
  add_rows(&matcher, words);
  free(matcher.calls.items);
  free(matcher.findings.items);
  free(matcher.strays.items);
  map_free(&matcher.owners);
  map_free(&matcher.started);
  map_free(&matcher.open_tests);
  free(matcher.tails.items);
  map_free(&matcher.tail_of_queue);
}

static int compare_calls(const void *left, const void *right) {
  return ORDER(((const struct journal_call *)left)->sequence, ((const struct journal_call *)right)->sequence);
}

static int compare_entries(const void *left, const void *right) {
  const struct journal_entry *a = left, *b = right;
  return ORDER(a->logged.position, b->logged.position);
}

static int compare_ranges(const void *left, const void *right) {
  return ORDER(((const struct word_range *)left)->first_word, ((const struct word_range *)right)->first_word);
}

/* Leaves only the launches. False if memory ran out. */
static bool apply_waits(struct journal *journal) {
  SCOPED(map_free) struct map waited = {0}; /* queues -> the sequence before which they have ended */
  size_t kept = 0;
  bool fits = true;
  EACH(call, &journal->calls) {
    if (call->is_wait)
      fits &= map_set(&waited, call->stream ? queue_of(call->thread, call->stream) : all_queues_of(call),
                      (int64_t)call->sequence) != NULL;
    else
      journal->calls.items[kept++] = *call;
  }
  journal->calls.count = kept;
  EACH(call, &journal->calls)
    if (call->sequence < (uint64_t)map_get(&waited, queue_of(call->thread, call->stream)) ||
        call->sequence < (uint64_t)map_get(&waited, all_queues_of(call)))
      call->has_ended = true;
  return fits;
}

void recover(struct journal *journal, struct recovery *recovery) {
  SCOPED(map_free) struct map rings = {0};
  LIST_SORT(&journal->calls, compare_calls);
  recovery->is_out_of_memory |= !apply_waits(journal);
  EACH(call, &journal->calls) recovery->is_out_of_memory |= !map_set(&rings, call->ring, true);
  EACH(entry, &journal->entries) recovery->is_out_of_memory |= !map_set(&rings, entry->ring, true);
  LIST_SORT(&journal->entries, compare_entries);
  LIST_SORT(&journal->ranges, compare_ranges);
  struct shard_word *words = recovery->words = calloc(journal->entries.count + 1, sizeof *words);
  recovery->is_out_of_memory |= !words;
  for (size_t i = 0; i < rings.capacity && !recovery->is_out_of_memory; i++)
    if (rings.entries[i].value) recover_ring(journal, rings.entries[i].key, recovery, &words);
}

void recovery_free(struct recovery *recovery) {
  free(recovery->launches.items);
  free(recovery->loose.items);
  map_free(&recovery->inexact_tests);
  free(recovery->words);
}
