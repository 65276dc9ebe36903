/* A simulated GPU knows whose each entry is. Each launch logs only its own word, so a wrong tie shows. */
#include "common/must.h"
#include "store/import/recover.h"
#include "tests/unit.h"

enum { MAX_CALLS = 24, THREADS = 2, STREAMS = 2, ROUNDS = 20000 };

struct habits {
  unsigned threads, streams;
  bool has_plain_kernels, has_silent_kernels, has_replays, has_records;
};

struct simulation {
  struct habits habits;
  unsigned seed;
  struct journal journal;
  uint64_t last_grid, head, read;
  struct {
    uint64_t grid;
    bool has_started, has_ended, has_logged;
  } truth[MAX_CALLS];
};

static unsigned below(struct simulation *gpu, unsigned bound) {
  return (unsigned)rand_r(&gpu->seed) / 16 % bound;
}

static void log_entry(struct simulation *gpu, uint64_t who, uint32_t word) {
  LIST_ADD(&gpu->journal.entries, (struct journal_entry){.logged = {gpu->head++, who, word, 1}});
}

/* Two threads may get their ids in either order. */
static void launch(struct simulation *gpu) {
  uint32_t index = (uint32_t)gpu->journal.calls.count, thread = below(gpu, gpu->habits.threads);
  bool is_replay = gpu->habits.has_replays && !below(gpu, 4);
  gpu->last_grid += gpu->habits.has_plain_kernels ? below(gpu, 3) : 0;
  gpu->truth[index].grid = is_replay ? 1000 + below(gpu, 2) : ++gpu->last_grid;
  LIST_ADD(&gpu->journal.calls, (struct journal_call){.sequence = index,
                                                      .stream = 1 + below(gpu, gpu->habits.streams),
                                                      .start = is_replay ? NO_POSITION : gpu->read,
                                                      .end = NO_POSITION,
                                                      .least_grid_id = 1,
                                                      .thread = thread,
                                                      .correlation = index,
                                                      .test = index / 5,
                                                      .is_replay = is_replay});
  const struct journal_call *before = index % 2 ? &gpu->journal.calls.items[index - 1] : NULL;
  if (!before || before->thread == thread || before->is_replay || is_replay ||
      gpu->truth[index - 1].has_started)
    return;
  uint64_t grid = gpu->truth[index].grid;
  gpu->truth[index].grid = gpu->truth[index - 1].grid;
  gpu->truth[index - 1].grid = grid;
}

static void advance(struct simulation *gpu, uint64_t queue) {
  EACH(call, &gpu->journal.calls) {
    __typeof__(&gpu->truth[0]) truth = &gpu->truth[call->sequence];
    if (call->thread * STREAMS + call->stream - 1 != queue || truth->has_ended) continue;
    if (!truth->has_started && call->is_replay)
      log_entry(gpu, (uint64_t)MARK_REPLAY << MARK_SHIFT | call->correlation, CUCOV_FENCE_WORD);
    truth->has_ended = truth->has_started;
    truth->has_started = true;
    if (gpu->habits.has_records && truth->has_ended && !call->is_replay && below(gpu, 2))
      call->grid_id = truth->grid;
    if (gpu->habits.has_silent_kernels && below(gpu, 2)) return;
    log_entry(gpu, truth->grid, (uint32_t)call->sequence);
    truth->has_logged = true;
    return;
  }
}

static void wait_for_all(struct simulation *gpu) {
  for (unsigned step = 0; step < 2 * MAX_CALLS * THREADS * STREAMS; step++)
    advance(gpu, step % (THREADS * STREAMS));
  gpu->read = gpu->head;
  EACH(call, &gpu->journal.calls)
    if (!call->has_ended) journal_note_mark(call, MARK_CALL, gpu->head);
}

static struct simulation simulate(unsigned seed, struct habits habits) {
  struct simulation gpu = {habits, .seed = seed};
  LIST_ADD(&gpu.journal.ranges, (struct word_range){0, 0, MAX_CALLS});
  for (unsigned steps = below(&gpu, 100); steps; steps--) {
    unsigned choice = below(&gpu, 20);
    if (choice < 7 && gpu.journal.calls.count < MAX_CALLS)
      launch(&gpu);
    else if (choice < 17)
      advance(&gpu, below(&gpu, THREADS * STREAMS));
    else if (choice < 19)
      gpu.read = gpu.head;
    else
      wait_for_all(&gpu);
  }
  return gpu;
}

/* Gives how many words have no launch. */
static size_t check(struct simulation *gpu) {
  struct recovery recovery = {0};
  recover(&gpu->journal, &recovery);
  bool is_kept[MAX_CALLS] = {0};
  EACH(row, &recovery.launches) {
    uint64_t index = row->order >> NODE_BITS;
    assert_true(gpu->truth[index].has_ended || !row->finished);
    assert_int_equal(row->test, index / 5);
    for (size_t i = 0; i < row->word_count; i++) assert_int_equal(row->words[i].word, index);
    is_kept[index] |= row->word_count != 0;
  }
  EACH(loose, &recovery.loose) {
    uint32_t test = loose->word.word / 5;
    assert_true(loose->test == SHARD_NO_TEST ? map_get(&recovery.inexact_tests, test) : loose->test == test);
    is_kept[loose->word.word] = true;
  }
  for (size_t i = 0; i < MAX_CALLS; i++) assert_int_equal(is_kept[i], gpu->truth[i].has_logged);
  size_t loose = recovery.loose.count;
  recovery_free(&recovery);
  remains_free(&(struct remains){.journal = gpu->journal});
  return loose;
}

TEST(no_bit_is_lost_and_none_goes_to_another_launch_or_test) {
  for (unsigned seed = 0; seed < ROUNDS; seed++) {
    struct habits habits = {1 + seed % 2, 1 + seed / 2 % 2, seed & 4, seed & 8, seed & 16, seed & 32};
    struct simulation gpu = simulate(seed, habits);
    check(&gpu);
  }
}

TEST(after_a_wait_each_launch_of_one_thread_has_its_bits) {
  for (unsigned seed = 0; seed < ROUNDS; seed++) {
    struct simulation gpu = simulate(seed, (struct habits){1, STREAMS, true, .has_records = seed & 1});
    wait_for_all(&gpu);
    assert_int_equal(check(&gpu), 0);
  }
}

TEST(a_wait_ends_only_its_threads_earlier_calls_in_its_stream_or_context) {
  const struct journal_call calls[] = {{.sequence = 1, .thread = 1, .context = 7, .stream = 70},
                                       {.sequence = 2, .thread = 1, .context = 7, .stream = 71},
                                       {.sequence = 3, .thread = 1, .context = 8, .stream = 80},
                                       {.sequence = 4, .thread = 2, .context = 8, .stream = 80},
                                       {.sequence = 5, .thread = 1, .stream = 70, .is_wait = true},
                                       {.sequence = 5, .thread = 1, .context = 7, .stream = 70},
                                       {.sequence = 6, .thread = 1, .context = 8, .is_wait = true}};
  struct remains remains = {0};
  struct recovery recovery = {0};
  for (size_t i = 0; i < LENGTH(calls); i++) LIST_ADD(&remains.journal.calls, calls[i]);
  recover(&remains.journal, &recovery);
  assert_int_equal(recovery.launches.count, 5);
  EACH(row, &recovery.launches)
    assert_int_equal(row->finished, row->order >> NODE_BITS == 1 || row->order >> NODE_BITS == 3);
  recovery_free(&recovery);
  remains_free(&remains);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_bit_is_lost_and_none_goes_to_another_launch_or_test),
      cmocka_unit_test(after_a_wait_each_launch_of_one_thread_has_its_bits),
      cmocka_unit_test(a_wait_ends_only_its_threads_earlier_calls_in_its_stream_or_context)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
