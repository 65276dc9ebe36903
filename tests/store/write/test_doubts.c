/* Two units with notes written by hand. Each function has one word, and one line with its number. */

#include "common/hash.h"
#include "common/must.h"
#include "store/db/database.h"
#include "store/import/import.h"
#include "store/shard/writer.h"
#include "tests/store/scratch.h"

enum { MOST = 4, FAILURE_BIT = 4 };

struct function {
  uint32_t line;
  const char *name, *callees[2];
  bool is_shared; /* names that start with k are kernels */
};

static const struct function units[2][MOST] = {{{1, "k_cycle", {"ping"}, true},
                                                {2, "ping", {"pong", "local"}, true},
                                                {3, "local", {NULL}, false},
                                                {4, "k_outside", {"library"}, true}},
                                               {{5, "pong", {"ping"}, true},
                                                {6, "local", {NULL}, false},
                                                {7, "k_alone", {NULL}, true},
                                                {8, "unused", {NULL}, true}}};

static void add_unit(struct shard *shard, const struct function *given) {
  struct site sites[MOST];
  struct notes_function functions[MOST];
  struct notes_call calls[2 * MOST];
  struct notes notes = {.arch = "sm_90",
                        .source = "a.cu",
                        .root = "",
                        .probe_count = 32 * MOST,
                        .files = &(struct notes_file){"a.cu", 1},
                        .file_count = 1,
                        .sites = sites,
                        .site_count = MOST,
                        .functions = functions,
                        .function_count = MOST,
                        .calls = calls};
  for (uint32_t i = 0; i < MOST; i++) {
    sites[i] = (struct site){SITE_LINE, .line = given[i].line, .probe = 32 * i, .text = ""};
    functions[i] = (struct notes_function){hash_text(given[i].name),
                                           i,
                                           1,
                                           .failure_probe = 32 * i + 2,
                                           .is_kernel = *given[i].name == 'k',
                                           .always_reports = true,
                                           .is_shared = given[i].is_shared};
    for (size_t j = 0; j < 2 && given[i].callees[j]; j++)
      calls[notes.call_count++] = (struct notes_call){i, hash_text(given[i].callees[j])};
  }
  struct buffer bytes = {0};
  notes_encode(&notes, &bytes);
  shard_add_unit(shard, &(struct notes_blob){bytes.data, bytes.size, notes.id}, NULL);
  buffer_free(&bytes);
}

static struct shard *start(void) {
  char *path = must_printf("%s/cucov.db", getcwd((char[4096]){0}, 4096));
  struct shard *shard = shard_open(path, &(struct shard_process){"run", "host", "test", "/", getpid(), -1, 1},
                                   &(struct error){0});
  free(path);
  add_unit(shard, units[0]);
  add_unit(shard, units[1]);
  return shard;
}

/* Each waits for the one before. */
static void launch(struct shard *shard, const char *kernel, bool finished, struct shard_word word) {
  static uint64_t order;
  shard_add_launch(shard, &(struct shard_launch){.order = ++order,
                                                 .test = shard_add_name(shard, "test"),
                                                 .kernel = shard_add_name(shard, kernel),
                                                 .finished = finished,
                                                 .behind = 1,
                                                 .stream = 7,
                                                 .words = &word,
                                                 .word_count = word.bits != 0});
}

static void assert_unmeasured(struct shard *shard, const char *lines) {
  assert_true(shard_finish(shard, &(struct error){0}));
  sqlite3 *connection = NULL;
  sqlite3_stmt *row = NULL;
  assert_int_equal(sqlite3_open("cucov.db", &connection), SQLITE_OK);
  sqlite3_prepare_v2(connection,
                     "SELECT group_concat(line, '') FROM (SELECT line FROM line_coverage WHERE state = "
                     "'unmeasured' ORDER BY 1)",
                     -1, &row, NULL);
  assert_int_equal(sqlite3_step(row), SQLITE_ROW);
  assert_string_equal(sqlite3_column_text(row, 0), lines);
  sqlite3_finalize(row);
  sqlite3_close(connection);
}

static const struct shard_word nothing;

TEST(calls_are_followed_round_cycles_and_not_into_another_units_static_function) {
  struct shard *shard = start();
  launch(shard, "k_cycle", false, nothing);
  launch(shard, "k_alone", false, nothing);
  assert_unmeasured(shard, "1235");
}

TEST(a_function_without_notes_may_call_any_shared_one_and_end_its_thread) {
  struct shard *shard = start();
  launch(shard, "k_outside", false, nothing);
  launch(shard, "k_alone", false, nothing);
  assert_unmeasured(shard, "234578");
}

TEST(so_may_a_kernel_without_notes) {
  struct shard *shard = start();
  launch(shard, "k_plain", false, nothing);
  assert_unmeasured(shard, "2358");
}

TEST(a_launch_that_is_known_to_have_failed_holds_up_the_rest) {
  struct shard *shard = start();
  launch(shard, "k_cycle", false, (struct shard_word){0, 0, 1 | FAILURE_BIT});
  launch(shard, "k_alone", false, nothing);
  assert_unmeasured(shard, "235");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(calls_are_followed_round_cycles_and_not_into_another_units_static_function),
      IN_SCRATCH(a_function_without_notes_may_call_any_shared_one_and_end_its_thread),
      IN_SCRATCH(so_may_a_kernel_without_notes),
      IN_SCRATCH(a_launch_that_is_known_to_have_failed_holds_up_the_rest)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
