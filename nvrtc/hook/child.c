/* A process that has called exec always signals its parent. So that parent is a keeper, which is cloned with
 * no signal of its own and only waits. It shares the program's memory and thread-local storage, so it calls
 * nothing but the kernel. */
#include "nvrtc/hook/child.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/list.h"
#include "nvrtc/hook/variables.h"
#include "nvrtc/message.h"
#include "redirect/loaded_object.h"
#include "redirect/system_call.h"

#define BARE __attribute__((no_sanitize("address", "thread")))

enum { STACK_SIZE = 16384 };

/* ThreadSanitizer takes a call of clone for a fork, and does not know this other name. */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...); /* NOLINT */

BARE static int become_cucov(void *argument) {
  const struct child *child = argument;
  const char *const arguments[] = {NVRTC_CHILD_NAME, NULL};
  system_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0);
  system_call(SYS_dup3, child->other_end, STDIN_FILENO, 0);
  return (int)system_call(SYS_execve, (long)child->program, (long)arguments, (long)child->environment);
}

BARE static int keep(void *argument) {
  const struct child *child = argument;
  system_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0);
  int pid = __clone(become_cucov, child->stacks + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, argument);
  if (pid > 0) system_call_4(SYS_wait4, pid, 0, 0, 0);
  system_call(SYS_shutdown, child->other_end, SHUT_RDWR, 0); /* a fork of the program may hold a copy */
  return 0;
}

/* Without what would load the program's tools, or ours, into it. */
static char **childs_environment(void) {
  static const char *const dropped[] = {"LD_PRELOAD=", "LD_AUDIT=", "CUDA_INJECTION64_PATH="};
  size_t count = 0, kept = 0;
  while (environ && environ[count]) count++;
  struct span lost = variables_lost();
  char **environment = calloc(count + lost.size + 1, sizeof *environment);
  for (size_t i = 0; environment && i < count; i++) {
    bool is_dropped = false;
    for (size_t j = 0; j < LENGTH(dropped); j++) is_dropped |= text_after(environ[i], dropped[j]) != NULL;
    if (!is_dropped) environment[kept++] = environ[i];
  }
  EACH_ENTRY(entry, lost)
  if (environment && text_after(entry, "CUCOV_")) environment[kept++] = (char *)entry;
  return environment;
}

static char *path_of_cucov(void) {
  static const char here = 0;
  Dl_info self;
  char *path = NULL;
  if (!dladdr(&here, &self)) return NULL;
  int folder_size = (int)(file_name(self.dli_fname) - self.dli_fname);
  return asprintf(&path, "%.*s../bin/cucov", folder_size, self.dli_fname) < 0 ? NULL : path;
}

/* A program that has closed its standard output may still write to it. */
static int above_standard(int file) {
  if (file > STDERR_FILENO) return file;
  int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(file);
  return moved;
}

void child_start(struct child *child) {
  *child = (struct child){-1, -1, 0, path_of_cucov(), childs_environment(), malloc(2UL * STACK_SIZE)};
  int ends[2];
  if (!child->program || !child->environment || !child->stacks ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
    return;
  child->socket = above_standard(ends[0]);
  child->other_end = above_standard(ends[1]);
  if (child->socket < 0 || child->other_end < 0) return;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before); /* so that no handler of the program's runs there */
  child->keeper = __clone(keep, child->stacks + 2UL * STACK_SIZE, CLONE_VM | CLONE_FILES, child);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (child->keeper < 0) shutdown(child->other_end, SHUT_RDWR);
}

void child_end(struct child *child) {
  if (child->socket >= 0) shutdown(child->socket, SHUT_RDWR);
  while (child->keeper > 0 && system_call_4(SYS_wait4, child->keeper, 0, __WALL, 0) == -EINTR) continue;
  if (child->socket >= 0) close(child->socket);
  if (child->other_end >= 0) close(child->other_end);
  free(child->program);
  free(child->environment);
  free(child->stacks);
}
