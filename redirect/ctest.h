/* CTest does not tell a test its name, and reads no script but the project's. So in a ctest process the first
 * CTestTestfile.cmake is swapped for one of ours, which names the tests and then includes it. */
#pragma once

#include "redirect/loaded_object.h"

/* `collector` is the path of libcucov.so, beside which the script is. */
void ctest_redirect(const struct loaded_object *libc, const char *collector);

bool ctest_is_named(const char *program);
