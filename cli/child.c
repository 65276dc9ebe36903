#include "cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/must.h"

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, SIGNAL_EXIT_BASE = 128 };

static sigset_t watched_signals(void) {
  static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < LENGTH(numbers); i++) sigaddset(&set, numbers[i]);
  return set;
}

/* What the terminal sends has reached the whole process group already. Its hang-up reaches only a leader. */
static bool child_got_it_too(const siginfo_t *signal) {
  return signal->si_code == SI_KERNEL && (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);
}

static int wait_passing_signals(pid_t child, const sigset_t *watched) {
  for (;;) {
    int status = 0;
    if (waitpid(child, &status, WNOHANG) == child) return status;
    siginfo_t signal;
    if (sigwaitinfo(watched, &signal) > 0 && signal.si_signo != SIGCHLD && !child_got_it_too(&signal))
      kill(child, signal.si_signo);
  }
}

/* Not posix_spawnp, which refuses a script with no #! line. */
static _Noreturn void become(char **command, int failure_pipe) {
  execvp(command[0], command);
  int cause = errno;
  file_write_descriptor(failure_pipe, &cause, sizeof cause);
  _exit(cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}

bool child_run(char **command, int *status, struct error *error) {
  *status = W_EXITCODE(CANNOT_EXECUTE, 0);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return failure(error, "cannot run %s: %s", command[0], strerror(errno));
  sigset_t watched = watched_signals();
  sigset_t inherited;
  sigprocmask(SIG_BLOCK, &watched, &inherited);
  sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* if it is ignored there is no status to wait for */
  pid_t child = fork();
  if (!child) {
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &inherited, NULL);
    become(command, ends[1]);
  }
  int cause = child < 0 ? errno : 0;
  close(ends[1]);
  if (child > 0 && read(ends[0], &cause, sizeof cause) != sizeof cause) cause = 0;
  close(ends[0]);
  if (child > 0) *status = wait_passing_signals(child, &watched);
  return !cause || failure(error, "cannot run %s: %s", command[0], strerror(cause));
}

void child_end_alike(int status) {
  if (!WIFSIGNALED(status)) exit(WEXITSTATUS(status));
  int number = WTERMSIG(status);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* our core would overwrite the command's */
  signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, NULL);
  raise(number);
  _exit(SIGNAL_EXIT_BASE + number); /* the first process of a container cannot signal itself */
}

bool child_output(const char *const *command, struct buffer *output) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return false;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  bool started = !posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  bool was_read = started && file_read_descriptor(ends[0], output);
  close(ends[0]);
  int status = 0;
  return started && waitpid(child, &status, 0) == child && !status && was_read;
}
