/* What the environment says about this process, read once, before the program can change it. */
#pragma once

#include "store/shard/writer.h"

struct environment {
  struct shard_process facts;
  const char *database; /* absolute */
  const char *test;     /* the test of whatever runs outside a named one */
};

/* The strings last as long as the process. */
bool environment_read(struct environment *process, struct error *error);

/* A library that such a program opens cannot use thread-local variables. */
bool process_is_static(void);

/* Takes the caller's process id and the present time. */
void environment_restart(struct environment *process);

/* The variable's value, or NULL if it is unset or empty. */
const char *setting(const char *name);

#define TEST_VARIABLE "CUCOV_TEST="

/* Makes that text and a name, which must last, part of the environment, so that the programs which a test
 * starts count for it. NULL puts back what was given. */
void environment_pass_test(char *variable);
