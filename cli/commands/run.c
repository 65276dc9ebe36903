#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/ctest_logs.h"
#include "cli/observer.h"
#include "cli/options.h"
#include "cli/run_jit.h"
#include "cli/run_start.h"
#include "common/buffer.h"
#include "common/secrets/secrets.h"
#include "common/system/file.h"
#include "common/system/installed.h"
#include "common/system/subprocess.h"
#include "instrument/base/settings.h"
#include "redirect/redirect.h"
#include "store/import/pending.h"
#include "store/runs/jobs.h"
#include "store/runs/source_text.h"
#include "store/shard/name.h"

struct request {
  const char *database, *run, *test;
  word_list labels, arrays;
  bool no_jit;
};

static char *find_library(const char *name) {
  struct error error;
  char *library = installed_library(name, &error);
  if (!library) exit(command_failed(&error));
  return library;
}

static void check_request(const struct request *request) {
  for (size_t i = 0; i < request->labels.count; i++) {
    const char *label = request->labels.items[i];
    if (*label != '=' && strchr(label, '=')) continue;
    complain("--label needs KEY=VALUE, not \"%s\"", label);
    exit(STATUS_ERROR);
  }
  options_need_name("--run", request->run);
  const char *jit = getenv("CUCOV_JIT");
  if (jit && *jit) options_choice("CUCOV_JIT", jit, (const char *const[]){"0", "1", NULL});
}

/* Random at the end, so that runs started at once on different machines stay apart when they are merged. */
static char *invent_name(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  char date[32];
  strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime(&now.tv_sec));
  return must_printf("%s-%06lx", date,
                     ((unsigned long)now.tv_nsec ^ (unsigned long)getpid() << 8) & 0xFFFFFF);
}

/* One `cucov run`. Each of its states is first left as a marker, so that neither a kill nor a database that
 * cannot be written hides it. */
struct own_job {
  const char *database;
  struct uid uid;
  struct run_start start;
  const word_list *labels;
  bool is_recorded; /* the run, with its labels */
  bool is_named;    /* by the user, so that it may be another job's too */
  bool has_crashed; /* its command, which so did not come to its later tests */
};

static bool record_run(struct database *database, struct own_job *job, struct error *error) {
  job->is_recorded =
      job->is_recorded || run_record(database, &job->start, job->labels->items, job->labels->count, error);
  return job->is_recorded;
}

static void start_job(struct own_job *job) {
  sighandler_t inherited = signal(SIGXFSZ, SIG_IGN);
  struct error error;
  struct database *database = database_open(job->database, DATABASE_WRITE, &error);
  if (database && record_run(database, job, &error))
    pending_take_in(database, PENDING_MARKERS, &terminal_observer);
  else
    complain("%s. The command runs all the same", error.message);
  database_close(database);
  signal(SIGXFSZ, inherited);
}

static bool gather_results(struct database *database, struct own_job *job, const struct ctest_logs *logs) {
  struct error error;
  int64_t run = 0;
  if (!record_run(database, job, &error)) {
    if (job->labels->count) complain("%s. The run's labels are not recorded", error.message);
    return false;
  }
  if (!pending_take_in(database, PENDING_BUT_RUNNING, &terminal_observer) ||
      !run_find(database, job->start.name, &run, &error))
    return false;
  sql_begin_writing(database);
  if (ctest_logs_add_tests(logs, database, run) || job->has_crashed)
    job_mark_part(database, run, job->uid.text);
  if (!sql_end(database, &error)) complain("%s. Tests that have no probes are not recorded", error.message);
  if (!sources_store(database, run, NULL, &error)) complain("%s", error.message);
  return true;
}

/* It never changes how the command ended. What waits in shards and markers the next cucov command takes in,
 * but labels and the names in CTest's log are known only here. */
static void end_job(struct own_job *job, enum job_state state, const struct ctest_logs *logs) {
  signal(SIGXFSZ, SIG_IGN);
  struct error error;
  SCOPED_DATABASE struct database *database = database_open(job->database, DATABASE_WRITE, &error);
  if (!database && job->is_recorded) complain("%s", error.message);
  bool is_gathered = database && gather_results(database, job, logs);
  if (state == JOB_ENDED && !is_gathered &&
      ((job->labels->count && !job->is_recorded) || ctest_logs_exist(logs)))
    state = JOB_UNRECORDED;
  marker_leave(job->database, state, job->uid.text, job->start.name);
  if (!is_gathered) return;
  pending_take_in(database, PENDING_MARKERS, &terminal_observer);
  /* A mistyped command must not leave an empty run as the one that reports default to. */
  if (state == JOB_UNSTARTED && !job->is_named) run_forget_empty(database, job->start.name);
}

static bool asks_to_stop(int number) {
  return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGKILL;
}

static bool is_crash(int number) {
  return number == SIGABRT || number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
         number == SIGTRAP;
}

/* A shell tells of its child's signal by adding 128. */
static int signal_in(int status) {
  enum { SHELL_SIGNAL_BASE = 128 };
  return WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_SIGNAL_BASE;
}

/* A test that fails or crashes has ended. */
static enum job_state state_after(const char *program, const struct outcome *outcome) {
  enum { STATUS_TIMED_OUT = 124 };
  int status = outcome->status;
  if (!outcome->has_started) return JOB_UNSTARTED;
  if (asks_to_stop(outcome->signal_passed) || (outcome->signal_passed && status)) return JOB_CANCELLED;
  if (WIFSIGNALED(status)) return is_crash(WTERMSIG(status)) ? JOB_ENDED : JOB_CANCELLED;
  bool timed_out = WEXITSTATUS(status) == STATUS_TIMED_OUT && !strcmp(basename(program), "timeout");
  return timed_out || asks_to_stop(signal_in(status)) ? JOB_CANCELLED : JOB_ENDED;
}

/* Nsight Compute refuses a program that has an injected library. Nsight Systems puts its own in our place. */
static bool involves_nsight(const char *command) {
  const char *name = basename(command);
  return getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") /* it started us */ || !strcmp(name, "ncu") ||
         !strcmp(name, "nv-nsight-cu-cli") || !strcmp(name, "nsys");
}

static void report_unwatched(const char *path, const char *name) {
  static const char message[] =
      "nothing is measured: Nsight does not allow the collector beside it; run without it";
  struct error ignored;
  int64_t run = 0;
  complain("%s", message);
  struct database *database = database_open(path, DATABASE_UPGRADE, &ignored);
  if (database && run_find(database, name, &run, &ignored))
    run_add_failure(database, run, "cupti-taken", message);
  database_close(database);
}

/* A program that compiles nothing needs none of this, so a failure does not stop it. */
static void set_up_jit(const struct request *request) {
  struct error error;
  if (!run_jit_reach_python(&error)) complain("warning: Python is left alone: %s", error.message);
  const char *jit = getenv("CUCOV_JIT");
  if (request->no_jit || (jit && !strcmp(jit, "0"))) {
    run_jit_disable();
    return;
  }
  SCOPED_FREE char *file = NULL;
  bool is_ready = settings_prepare_build(&error) && settings_take_file(NULL, &file, &error);
  if (run_jit_enable(&error) && is_ready) return;
  complain("warning: kernels that are compiled at run time may not be measured: %s", error.message);
}

static void set_environment(const struct request *request, const char *database, const char *run) {
  char *collector = find_library("libcucov.so");
  const char *other = getenv("CUDA_INJECTION64_PATH");
  if (other && *other && !strstr(other, "cucov"))
    complain("CUDA loads one injected library, so %s in CUDA_INJECTION64_PATH is left out", other);
  setenv("CUDA_INJECTION64_PATH", collector, true);
  free(collector);
  SCOPED_FREE char *auditor = find_library(AUDIT_LIBRARY_NAME);
  installed_set_auditor(auditor); /* without it the collector comes between the program and CUPTI by itself */
  setenv("CUCOV_DB", database, true);
  setenv("CUCOV_RUN", run, true);
  char *test = request->test ? secrets_hide(request->test) : NULL;
  if (test) setenv("CUCOV_TEST", test, true);
  free(test);
  struct buffer arrays = {0};
  for (size_t i = 0; i < request->arrays.count; i++)
    buffer_printf(&arrays, "%s%s", i ? "," : "", request->arrays.items[i]);
  if (arrays.size) setenv("CUCOV_ARRAY", arrays.data, true);
  buffer_free(&arrays);
  set_up_jit(request);
}

/* Such a file that is no database of ours is a wrong name, and worth stopping for. */
static bool is_readable_file(const char *path) {
  return file_is_regular(path) && !access(path, R_OK);
}

static int run_command(const struct request *request, char **command) {
  char folder[PATH_MAX] = "";
  const char *given = options_database_path(request->database);
  if (!getcwd(folder, sizeof folder) && *given != '/') {
    complain("cannot tell the current folder: %s; give --db an absolute path", strerror(errno));
    exit(STATUS_ERROR);
  }
  char *path = *given == '/' ? must_strdup(given) : must_printf("%s/%s", folder, given);
  struct error error;
  if (is_readable_file(path) && !database_is_usable(path, DATABASE_WRITE, &error))
    exit(command_failed(&error));
  char *name = request->run ? must_strdup(request->run) : invent_name();
  bool is_unwatched = involves_nsight(command[0]);
  if (!is_unwatched) set_environment(request, path, name);

  struct own_job job = {path, shard_name_uid_of(getpid()), .labels = &request->labels,
                        .is_named = request->run};
  if (!marker_leave(path, JOB_RUNNING, job.uid.text, name))
    marker_leave(path, JOB_UNRECORDED, job.uid.text, name);
  struct git_head head;
  job.start = run_start_here(name, &head);
  start_job(&job);
  if (is_unwatched) report_unwatched(path, name);
  struct ctest_logs logs = ctest_logs_watch();
  struct outcome outcome = subprocess_run((struct subprocess){command, .on_signal = SIGNAL_IS_PASSED});
  job.has_crashed = is_crash(signal_in(outcome.status));
  end_job(&job, state_after(command[0], &outcome), &logs);
  ctest_logs_forget(&logs);
  free(name);
  free(path);
  return outcome.status;
}

static bool takes_next_word(const struct option_spec *options, const char *word) {
  for (const struct option_spec *spec = options; spec->name; spec++)
    if (!strncmp(word, "--", 2) && !strcmp(word + 2, spec->name)) return !spec->flag;
  return false;
}

/* Takes the build flags out from among the options, and gives the new count of words. */
static int take_build_flags(int argc, char **argv, const struct option_spec *options) {
  word_list flags = {0};
  int kept = 1, at = 1;
  while (at < argc && *argv[at] == '-' && strcmp(argv[at], "--") != 0) {
    bool is_ours = settings_is_flag(argv[at]);
    bool has_value = is_ours ? settings_flag_takes_next_word(argv[at]) : takes_next_word(options, argv[at]);
    for (int end = at + 1 + has_value; at < end && at < argc; at++)
      if (is_ours)
        LIST_ADD(&flags, argv[at]);
      else
        argv[kept++] = argv[at];
  }
  memmove(argv + kept, argv + at, (size_t)(argc - at + 1) * sizeof *argv);
  struct error error;
  struct settings settings;
  if (flags.count && (!settings_take_flags((int)flags.count, (char **)flags.items, &(int){0}, &error) ||
                      !settings_read(&settings, &error)))
    exit(command_failed(&error));
  free(flags.items);
  return kept + argc - at;
}

static int run(int argc, char **argv) {
  struct request request = {0};
  const struct option_spec options[] = {
      OPTION_DB(&request.database),
      {"run", "NAME", "the run to join or start (default: a new one)", .text = &request.run},
      {"test", "NAME", "the test that launches belong to (default: each program's command line)",
       .text = &request.test},
      {"label", "KEY=VALUE", "label the run; can be repeated", .list = &request.labels},
      {"array", "SYMBOL",
       "also collect the program's own array, SYMBOL[:bits|:bytes][:isolate]; can be repeated",
       .list = &request.arrays},
      {"no-jit", NULL, "leave kernels that are compiled at run time alone, as CUCOV_JIT=0 does",
       .flag = &request.no_jit},
      {0}};
  const struct usage usage = {
      "-- COMMAND...",
      "Runs a command and all its children under the collector, and ends as the command did. Kernels that\n"
      "are compiled at run time get probes too, with the build flags that \"cucov help nvcc\" lists.",
      "  cucov run --run nightly-0412 --label gpu=h100 -- ctest -j8\n"
      "  cucov run --level=condition -- pytest --cov",
      options,
      1,
      ANY_NUMBER,
      .options_first = true};
  int first = options_parse(take_build_flags(argc, argv, options), argv, &usage);
  check_request(&request);
  int status = run_command(&request, argv + first);
  free(request.labels.items);
  free(request.arrays.items);
  return status_to_end_with(status);
}

COMMAND("run", "run a command under the collector", run);
