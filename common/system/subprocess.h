/* Running other programs: compilers, git and the user's command. */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"

enum { SUBPROCESS_MAX_RUNNING = 9 };

/* What a signal that would end us does. */
enum on_signal {
  SIGNAL_INTERRUPTS, /* it goes to the children, and is the outcome of this one and of all later ones */
  SIGNAL_IS_PASSED,  /* it goes to the child, which decides what comes of it; later ones do nothing */
  SIGNAL_ENDS_US,
};

struct subprocess {
  char *const *command;
  char *const *environment; /* NULL for ours */
  const char *input;        /* a file, or NULL for our standard input */
  bool captures;            /* else it writes where we do */
  enum on_signal on_signal;
};

struct outcome {
  int status; /* as from waitpid; a shell's if it did not start */
  bool has_started;
  int signal_passed; /* the last that we were sent, or 0 */
  struct buffer output, errors;
};

struct running {
  pid_t pid;          /* 0 if it did not start */
  int status;         /* in that case */
  int output, errors; /* files, or -1 */
  bool is_interruptible;
};

/* It complains if the program cannot start. */
struct outcome subprocess_run(struct subprocess process);

/* The same in two halves, so that several can run at once. Each must be finished or cancelled. */
struct running subprocess_start(struct subprocess process);
struct outcome subprocess_finish(struct running *running);
void subprocess_cancel(struct running *running);

/* Waits until any child has ended, and says if it is this one. It must still be finished. */
bool subprocess_ends_first(const struct running *running);

/* Runs a tool that may be absent, in silence. True if it succeeded. The caller frees `output` either way. */
bool subprocess_output(const char *const *command, struct buffer *output);

/* Becomes the command. Returns the status of a shell if it cannot. */
int subprocess_become(char *const *command);

bool outcome_is_good(const struct outcome *outcome);
bool outcome_is_interrupted(const struct outcome *outcome);
void outcome_show(const struct outcome *outcome);
void outcome_free(struct outcome *outcome);

/* The exit status to end with. If the child died of a signal, so do we. */
int status_to_end_with(int status);
