/* Programs call fork and exit from signal handlers, and mostly get away with it because they allocate
 * nothing. */
#pragma once

#include <stdbool.h>

/* True in a handler whose signal came inside malloc or its kin, which must then not be called. */
bool heap_is_interrupted(void);
