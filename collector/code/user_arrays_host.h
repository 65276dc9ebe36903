/* The program's own arrays in host memory, found through the symbol tables of what is loaded. They are only
 * ever read, so a test is credited with the bits that appeared while it ran. */
#pragma once

#include <stdbool.h>

/* Credits new bits to the running test. One that is `ending` is marked inexact if it may have set a bit that
 * was set already. */
void host_arrays_read(bool ending);

/* Tells a forked child's shard of those that its parent has found. */
void host_arrays_declare(void);
