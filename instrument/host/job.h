/* One source of a command, and the commands that work on it alone. */
#pragma once

#include "common/system/subprocess.h"
#include "instrument/host/arguments.h"

struct job {
  const struct arguments *arguments;
  const struct argument *source;
  char *output;
  bool is_for_link; /* the command has no -c, and `output` is an object of our own */
  bool is_clang;    /* a guess by its name, until the preprocessor has run */
  struct command_line owned;
};

/* `place` tells the objects of one command apart. */
struct job job_start(const struct arguments *arguments, const struct argument *source, size_t place);
void job_free(struct job *job);

/* Returns the word, which the job frees. */
char *job_keep(struct job *job, char *word);

/* The compiler and its options, but for those with one of the roles. It names no file and no last step. */
struct command_line job_options(const struct job *job, unsigned left_out);

/* The dependency options, with the file and target that the compiler would have chosen spelled out. */
void job_add_dependencies(struct job *job, struct command_line *command);
bool job_prints_dependencies(const struct job *job);
void job_add_source(const struct job *job, struct command_line *command);

/* -c or -S, and -o. */
void job_add_output(const struct job *job, const char *output, struct command_line *command);

/* Runs it, capturing what it prints, and frees it. */
struct outcome job_run(struct command_line *command);
