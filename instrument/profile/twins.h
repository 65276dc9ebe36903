/* Two compiles of one unit give each kernel a twin. This judges whether the twin's body, put into the first
 * module, would still do the same. */
#pragma once

#include "instrument/ptx/parse.h"

/* For each function of `full`, its twin in `light`, or NULL if it is not wanted or not safe. The caller frees
 * the array. */
const struct ptx_function **twins_find(const struct ptx *full, const struct ptx *light,
                                       const bool *is_wanted);

/* Whether it declares the compiler's array for local variables. */
bool is_local_depot(const struct ptx_statement *statement);
