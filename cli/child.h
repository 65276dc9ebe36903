/* Running a user's command so that, seen from outside, cucov is not there. */
#pragma once

#include "common/error.h"

/* Starts the command, passes on the signals that are sent to us, and gives its wait status. If it cannot be
 * started, `status` is what a shell would exit with. Those signals stay blocked until child_end_alike. */
bool child_run(char **command, int *status, struct error *error);

/* Ends this process with that exit code, or by that signal. */
_Noreturn void child_end_alike(int status);

/* Runs a helper with no input and no error output. True if it succeeded. */
struct buffer;
bool child_output(const char *const *command, struct buffer *output);
