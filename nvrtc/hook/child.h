/* The cucov process that works on one compile. The program cannot tell that it is there: it gets no SIGCHLD,
 * and its own wait() does not see it. */
#pragma once

#include <sys/types.h>

struct child {
  int socket; /* -1 if it did not start */
  int other_end;
  pid_t keeper;
  char *program, **environment, *stacks;
};

/* It must stay where it is until child_end, which is due also if it did not start. */
void child_start(struct child *child);

/* Hangs up, which ends it, and waits for that. */
void child_end(struct child *child);
