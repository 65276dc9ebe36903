/* Running the compiler and its stages. */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"

enum { PROCESS_MAX_RUNNING = 8 };

struct outcome {
  int status; /* as from waitpid */
  bool has_started;
  struct buffer output, errors;
};

struct process {
  char *const *command;
  char *const *environment; /* NULL for ours */
  const char *input;        /* a file, or NULL for our standard input */
  bool captures;            /* else it writes where we do */
};

struct running {
  pid_t pid;          /* 0 if it did not start */
  int status;         /* in that case */
  int output, errors; /* files, or -1 */
};

/* Signals that would end us go to the children, and the outcome is then that signal. */
struct outcome process_run(struct process process);

/* The same in two halves, so that several can run at once. Each must be finished or cancelled. */
struct running process_start(struct process process);
struct outcome process_finish(struct running *running);
void process_cancel(struct running *running);

bool outcome_is_good(const struct outcome *outcome);
bool outcome_is_interrupted(const struct outcome *outcome);
void outcome_show(const struct outcome *outcome);
void outcome_free(struct outcome *outcome);

/* The exit status to end with. If the child died of a signal, so do we. */
int status_to_end_with(int status);

/* Becomes the command. Returns the status of a shell if it cannot. */
int process_become(char *const *command);
