/* `cucov g++` and its kin: compiles each source of a command with probes, and leaves the rest to the
 * compiler.
 */
#pragma once

/* Returns an exit status, or becomes the command if it compiles no source. With a `refusal`, all is
 * unmeasured for that cause. */
int host_compiler_main(char *const *command, const char *refusal);
