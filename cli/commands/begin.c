#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/ctest_logs.h"
#include "cli/observer.h"
#include "cli/options.h"
#include "cli/run_start.h"
#include "common/system/file.h"
#include "store/import/pending.h"
#include "store/runs/jobs.h"
#include "store/shard/name.h"

/* ctest reads a project's scripts also when it only lists the tests. */
static bool runs_tests(pid_t ctest) {
  SCOPED_FREE char *path = must_printf("/proc/%d/cmdline", ctest);
  SCOPED(buffer_free) struct buffer words = {0};
  struct error ignored;
  file_read(path, &words, &ignored);
  for (size_t at = 0; at < words.size; at += strlen(words.data + at) + 1) {
    const char *word = words.data + at;
    if (!strcmp(word, "-N") || !strcmp(word, "--print-labels") ||
        !strncmp(word, "--show-only", strlen("--show-only")))
      return false;
  }
  return true;
}

static bool record(struct database *database, const char *name, const char *uid, struct error *error) {
  SCOPED_FREE char *folder = realpath(".", NULL);
  int64_t first_ns = ctest_logs_now_ns();
  struct git_head head;
  struct run_start start = run_start_here(name, &head);
  sql_begin_writing(database);
  job_record(database, run_join(database, &start), &(struct job){uid, JOB_BEGUN, first_ns, first_ns, folder});
  return sql_end(database, error);
}

static int begin(int argc, char **argv) {
  const char *option = NULL;
  const struct option_spec options[] = {OPTION_DB(&option), {0}};
  const struct usage usage = {
      "RUN",
      "Starts a run that lasts as long as the ctest that calls this, and is cancelled if\n"
      "that leaves no log in the current folder. The CMake package does so for plain ctest.",
      "  cucov begin --db build/cucov.db ctest-0412",
      options,
      .fewest_operands = 1,
      .most_operands = 1};
  const char *name = argv[options_parse(argc, argv, &usage)], *path = options_database_path(option);
  options_need_name("RUN", name);
  signal(SIGXFSZ, SIG_IGN);
  bool is_run = runs_tests(getppid());
  struct uid uid = shard_name_uid_of(getppid());
  struct error error;
  /* Even a listing replaces the log that tells how the last ctest ended, so that is settled first. */
  SCOPED_DATABASE struct database *database =
      database_open(path, is_run ? DATABASE_WRITE : DATABASE_READ, &error);
  if (database) pending_take_in(database, PENDING_MARKERS, &terminal_observer);
  if (!is_run || (database && record(database, name, uid.text, &error))) return STATUS_OK;
  marker_leave(path, JOB_UNRECORDED, uid.text, name);
  return command_failed(&error);
}

COMMAND("begin", "start the run of a plain ctest; the CMake package calls it", begin);
