#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/wait.h>

#include "common/hash.h"
#include "common/system/file.h"
#include "store/db/database.h"
#include "store/import/import.h"
#include "store/shard/format.h"
#include "store/shard/name.h"
#include "store/shard/writer.h"
#include "tests/store/scratch.h"

enum { BATCHES = 3, BATCH_SIZE = SHARD_FRAME_SIZE + 2 + 1 };

/* Batch n has two bytes of facts, and the one byte n of events. */
static int write_batches(void) {
  int descriptor = open("batches", O_RDWR | O_CREAT | O_TRUNC, 0600);
  for (int n = 0; n < BATCHES; n++) {
    struct buffer facts = {.data = "ab", .size = 2}, events = {.data = &(char){(char)n}, .size = 1};
    assert_int_equal(shard_batch_write(descriptor, n * BATCH_SIZE, &facts, &events), BATCH_SIZE);
  }
  return descriptor;
}

/* Bit n is set if batch n was read. */
static unsigned read_batches(struct batch_reader *reader) {
  unsigned found = 0;
  while (shard_batch_next(reader)) found |= 1U << *reader->events.at;
  free(reader->bytes);
  return found;
}

TEST(a_shard_cut_at_any_byte_gives_the_batches_before_the_cut) {
  int descriptor = write_batches();
  for (unsigned size = 0; size <= BATCHES * BATCH_SIZE; size++) {
    struct batch_reader reader = {.descriptor = descriptor, .size = size};
    assert_int_equal(read_batches(&reader), (1U << size / BATCH_SIZE) - 1);
    assert_false(reader.damaged);
  }
  close(descriptor);
}

TEST(a_change_to_any_byte_is_noticed_and_costs_only_its_batch) {
  for (int at = 0; at < BATCHES * BATCH_SIZE; at++) {
    struct batch_reader reader = {.descriptor = write_batches(), .size = BATCHES * BATCH_SIZE};
    unsigned char byte = 0;
    assert_int_equal(pread(reader.descriptor, &byte, 1, at), 1);
    byte ^= 1U << at % 8;
    assert_int_equal(pwrite(reader.descriptor, &byte, 1, at), 1);
    assert_int_equal(read_batches(&reader), ((1U << BATCHES) - 1) ^ 1U << at / BATCH_SIZE);
    assert_true(reader.damaged);
    close(reader.descriptor);
  }
}

TEST(the_shard_of_a_newer_cucov_is_named_and_kept) {
  struct buffer frame = {0}, file = {0};
  buffer_add(&frame, SHARD_MAGIC, SHARD_MAGIC_SIZE);
  for (int field = 0; field < 4; field++) buffer_add_u64(&frame, field ? 0 : SHARD_VERSION + 1);
  buffer_add_u64(&frame, hash_bytes(frame.data, frame.size));
  buffer_add(&file, "", SHARD_FIRST_BATCH);
  buffer_add(&file, frame.data, frame.size);
  const char *path = "cucov.db.shard-1-2-3-4";
  struct error error;
  assert_true(file_write(path, file.data, file.size, &error));
  struct database *database = database_open("cucov.db", DATABASE_WRITE, &error);
  assert_int_equal(shard_import(database, path, &error), IMPORT_UNREAD);
  assert_non_null(strstr(error.message, "newer cucov"));
  assert_int_equal(access(path, F_OK), 0);
  database_close(database);
  buffer_free(&frame);
  buffer_free(&file);
}

static struct shard *open_shard(void) {
  struct error error;
  struct shard *shard =
      shard_open("cucov.db", &(struct shard_process){"run", "host", "app", "/", .pid = 1}, &error);
  assert_non_null(shard);
  return shard;
}

static int64_t count_launches(void) {
  struct error error;
  struct database *database = database_open("cucov.db", DATABASE_READ, &error);
  assert_non_null(database);
  int64_t count = sql_number(database, "launch_next_id") - 1;
  database_close(database);
  return count;
}

TEST(a_forked_child_writes_only_its_own_launches) {
  struct error error;
  struct shard *shard = open_shard();
  shard_add_launch(shard, &(struct shard_launch){.order = 1, .finished = true});
  pid_t child = fork();
  if (!child) {
    shard_abandon(shard);
    shard = open_shard();
    shard_add_launch(shard, &(struct shard_launch){.order = 2, .finished = true});
    _exit(!shard_finish(shard, &error));
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
  assert_int_equal(count_launches(), 1);
  assert_true(shard_finish(shard, &error));
  assert_int_equal(count_launches(), 2);
}

TEST(a_fact_that_is_repeated_takes_no_more_room) {
  struct shard *shard = open_shard();
  size_t size = 0;
  for (int round = 0; round < 3; round++) {
    shard_mark_inexact(shard, shard_add_name(shard, "test"));
    shard_set_array_cause(shard, shard_add_array(shard, "own", SIDE_DEVICE, 8), "why");
    shard_add_problem(shard, "kind", "message", false);
    if (!round) size = shard_unflushed_bytes(shard);
  }
  assert_int_equal(shard_unflushed_bytes(shard), size);
  shard_abandon(shard);
}

TEST(a_name_tells_whether_its_process_lives_even_before_it_is_reaped) {
  pid_t child = fork();
  if (!child) _exit(!open_shard());
  siginfo_t ignored;
  waitid(P_PID, child, &ignored, WEXITED | WNOWAIT);
  glob_t found;
  assert_int_equal(glob("cucov.db.shard-*", 0, NULL, &found), 0);
  assert_int_equal(shard_name_process_state(shard_name_uid(found.gl_pathv[0])), PROCESS_DIED);
  waitpid(child, NULL, 0);
  assert_int_equal(shard_name_process_state(shard_name_uid(found.gl_pathv[0])), PROCESS_DIED);
  globfree(&found);
  char *own = shard_name_new("cucov.db");
  assert_int_equal(shard_name_process_state(shard_name_uid(own)), PROCESS_RUNNING);
  free(own);
  assert_int_equal(shard_name_process_state("1-2-3-4"), PROCESS_UNKNOWN);
  assert_false(shard_name_is_uid("1-2-3-4.damaged"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(a_shard_cut_at_any_byte_gives_the_batches_before_the_cut),
      IN_SCRATCH(a_change_to_any_byte_is_noticed_and_costs_only_its_batch),
      IN_SCRATCH(the_shard_of_a_newer_cucov_is_named_and_kept),
      IN_SCRATCH(a_forked_child_writes_only_its_own_launches),
      IN_SCRATCH(a_fact_that_is_repeated_takes_no_more_room),
      IN_SCRATCH(a_name_tells_whether_its_process_lives_even_before_it_is_reaped)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
