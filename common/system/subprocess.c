#include "common/system/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/list.h"
#include "common/system/file.h"

static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
static sigset_t ignored; /* by our parent's wish, which children must inherit */
static volatile sig_atomic_t children[SUBPROCESS_MAX_RUNNING], interruption;

static void pass_on(int number, siginfo_t *origin, void *unused) {
  (void)unused;
  if (!sigismember(&ignored, number)) interruption = number;
  /* What the terminal sends has reached the whole process group already. Its hang-up reaches only a leader.
   */
  if (origin->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT)) return;
  for (size_t i = 0; i < LENGTH(children); i++)
    if (children[i] > 0) kill(children[i], number);
}

static void replace_child(pid_t old, pid_t new) {
  size_t i = 0;
  while (i < LENGTH(children) && children[i] != old) i++;
  if (i < LENGTH(children)) children[i] = new;
}

/* Leaves them blocked, so that none comes before the child is known. Returns the mask from before. */
static sigset_t catch_signals(bool catches) {
  sigset_t all, before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  for (size_t i = 0; i < LENGTH(signals); i++) {
    struct sigaction action;
    if (!sigaction(signals[i], NULL, &action) && action.sa_handler == SIG_IGN)
      sigaddset(&ignored, signals[i]);
    action = (struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_RESTART | SA_SIGINFO};
    if (signals[i] == SIGCHLD)
      signal(SIGCHLD, SIG_DFL); /* if it is ignored there is no status to wait for */
    else if (catches)
      sigaction(signals[i], &action, NULL);
  }
  return before;
}

static int status_of_failure_to_start(const char *program, int reason) {
  if (program) complain("cannot run %s: %s", program, strerror(reason));
  return reason == ENOENT ? 127 : 126;
}

/* Not posix_spawnp, which refuses a script with no #! line. */
static _Noreturn void become_child(struct subprocess process, const struct running *running, sigset_t mask,
                                   int failure_pipe) {
  for (size_t i = 0; i < LENGTH(signals); i++)
    signal(signals[i], sigismember(&ignored, signals[i]) ? SIG_IGN : SIG_DFL);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  if (process.input) dup2(open(process.input, O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (running->output >= 0) dup2(running->output, STDOUT_FILENO);
  if (running->errors >= 0) dup2(running->errors, STDERR_FILENO);
  execvpe(process.command[0], process.command, process.environment ? process.environment : environ);
  file_write_descriptor(failure_pipe, &(int){errno}, sizeof(int));
  _exit(EXIT_FAILURE);
}

struct running subprocess_start(struct subprocess process) {
  struct running running = {.output = process.captures ? memfd_create("cucov", MFD_CLOEXEC) : -1,
                            .errors = process.captures ? memfd_create("cucov", MFD_CLOEXEC) : -1,
                            .is_interruptible = process.on_signal == SIGNAL_INTERRUPTS};
  sigset_t mask = catch_signals(process.on_signal != SIGNAL_ENDS_US);
  int ends[2] = {-1, -1};
  int reason = 0;
  if (!interruption || !running.is_interruptible) {
    running.pid = pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (!running.pid) become_child(process, &running, mask, ends[1]);
    if (running.pid < 0) reason = errno;
    close(ends[1]);
    if (running.pid > 0 && read(ends[0], &reason, sizeof reason) > 0) waitpid(running.pid, NULL, 0);
    close(ends[0]);
  }
  if (reason) {
    const char *name = process.on_signal == SIGNAL_ENDS_US ? NULL : process.command[0];
    running.status = W_EXITCODE(status_of_failure_to_start(name, reason), 0);
    running.pid = 0;
  }
  replace_child(0, running.pid);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  return running;
}

static void read_back(int file, struct buffer *contents) {
  if (file < 0) return;
  if (!lseek(file, 0, SEEK_SET)) file_read_descriptor(file, contents);
  close(file);
}

struct outcome subprocess_finish(struct running *running) {
  struct outcome outcome = {.status = running->status, .has_started = running->pid};
  if (running->pid && waitpid(running->pid, &outcome.status, 0) < 0) outcome.status = W_EXITCODE(1, 0);
  replace_child(running->pid, 0);
  outcome.signal_passed = interruption;
  if (interruption && running->is_interruptible) outcome.status = W_EXITCODE(0, interruption);
  read_back(running->output, &outcome.output);
  read_back(running->errors, &outcome.errors);
  return outcome;
}

void subprocess_cancel(struct running *running) {
  if (running->pid) kill(running->pid, SIGKILL);
  struct outcome outcome = subprocess_finish(running);
  outcome_free(&outcome);
}

bool subprocess_ends_first(const struct running *running) {
  siginfo_t ended = {0};
  return !running->pid || (!waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) && ended.si_pid == running->pid);
}

struct outcome subprocess_run(struct subprocess process) {
  struct running running = subprocess_start(process);
  return subprocess_finish(&running);
}

bool subprocess_output(const char *const *command, struct buffer *output) {
  struct outcome outcome =
      subprocess_run((struct subprocess){(char *const *)command, NULL, "/dev/null", true, SIGNAL_ENDS_US});
  buffer_free(&outcome.errors);
  *output = outcome.output;
  return outcome_is_good(&outcome) && !output->failed;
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
  setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* our core would overwrite the child's */
  signal(WTERMSIG(status), SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  raise(WTERMSIG(status));
  return 128 + WTERMSIG(status); /* the first process of a container cannot signal itself */
}

int subprocess_become(char *const *command) {
  execvp(command[0], command);
  return status_of_failure_to_start(command[0], errno);
}
