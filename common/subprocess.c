#include "common/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/must.h"

static volatile sig_atomic_t children[PROCESS_MAX_RUNNING], interruption;

static void pass_on(int number) {
  interruption = number;
  for (size_t i = 0; i < LENGTH(children); i++)
    if (children[i] > 0) kill(children[i], number);
}

static void replace_child(pid_t old, pid_t new) {
  size_t i = 0;
  while (i < LENGTH(children) && children[i] != old) i++;
  if (i < LENGTH(children)) children[i] = new;
}

static void catch_interruptions(void) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < LENGTH(numbers); i++) {
    struct sigaction action;
    if (sigaction(numbers[i], NULL, &action) || action.sa_handler == SIG_IGN) continue;
    action = (struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART};
    sigaction(numbers[i], &action, NULL);
  }
  signal(SIGCHLD, SIG_DFL);
}

static int status_of_failure_to_start(const char *program, int reason) {
  complain("cannot run %s: %s", program, strerror(reason));
  return reason == ENOENT ? 127 : 126;
}

static int capture(posix_spawn_file_actions_t *actions, int descriptor) {
  int file = memfd_create("cucov", MFD_CLOEXEC);
  if (file >= 0) posix_spawn_file_actions_adddup2(actions, file, descriptor);
  return file;
}

static void read_back(int file, struct buffer *contents) {
  if (file < 0) return;
  if (!lseek(file, 0, SEEK_SET)) file_read_descriptor(file, contents);
  close(file);
}

struct running process_start(struct process process) {
  catch_interruptions();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (process.input) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, process.input, O_RDONLY, 0);
  struct running running = {0};
  running.output = process.captures ? capture(&actions, STDOUT_FILENO) : -1;
  running.errors = process.captures ? capture(&actions, STDERR_FILENO) : -1;
  pid_t pid = 0;
  int reason = interruption ? 0
                            : posix_spawnp(&pid, process.command[0], &actions, NULL, process.command,
                                           process.environment ? process.environment : environ);
  posix_spawn_file_actions_destroy(&actions);
  if (reason) running.status = W_EXITCODE(status_of_failure_to_start(process.command[0], reason), 0);
  if (reason || !pid) return running;
  replace_child(0, running.pid = pid);
  if (interruption) kill(pid, interruption); /* it came as the child started */
  return running;
}

struct outcome process_finish(struct running *running) {
  struct outcome outcome = {.status = running->status, .has_started = running->pid};
  if (running->pid && waitpid(running->pid, &outcome.status, 0) < 0) outcome.status = W_EXITCODE(1, 0);
  replace_child(running->pid, 0);
  if (interruption) outcome.status = W_EXITCODE(0, interruption);
  read_back(running->output, &outcome.output);
  read_back(running->errors, &outcome.errors);
  return outcome;
}

void process_cancel(struct running *running) {
  if (running->pid) kill(running->pid, SIGKILL);
  struct outcome outcome = process_finish(running);
  outcome_free(&outcome);
}

struct outcome process_run(struct process process) {
  struct running running = process_start(process);
  return process_finish(&running);
}

bool outcome_is_good(const struct outcome *outcome) {
  return !outcome->status;
}

bool outcome_is_interrupted(const struct outcome *outcome) {
  return WIFSIGNALED(outcome->status);
}

void outcome_show(const struct outcome *outcome) {
  file_write_descriptor(STDOUT_FILENO, outcome->output.data, outcome->output.size);
  file_write_descriptor(STDERR_FILENO, outcome->errors.data, outcome->errors.size);
}

void outcome_free(struct outcome *outcome) {
  buffer_free(&outcome->output);
  buffer_free(&outcome->errors);
}

int status_to_end_with(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

int process_become(char *const *command) {
  execvp(command[0], command);
  return status_of_failure_to_start(command[0], errno);
}
