/* The compressed parts of fatbins, as nvcc makes them for -G, -rdc and PTX. Any bytes are safe to pass. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/span.h"

#define FATBIN_MAGIC "\x50\xED\x55\xBA"

/* Appends what they hold, for each fatbin in `bytes`. It uses the system's libzstd and liblz4. After a
 * failure `out` has the parts that came before. */
bool fatbin_unpack(struct span bytes, struct buffer *out, struct error *error);
