/* Puts each twin's body into its kernel, behind a jump that lowering makes the gate of. */
#pragma once

#include "common/buffer.h"
#include "instrument/ptx/parse.h"

/* `twins` is from twins_find. No inline PTX may declare a name outside braces. False if there is no twin. */
bool join_bodies(const struct ptx *full, const struct ptx *light, const struct ptx_function *const *twins,
                 struct buffer *out);
