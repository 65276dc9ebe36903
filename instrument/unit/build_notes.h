/* Makes a unit's notes from what the scanner found and, on the device, what became of it. */
#pragma once

#include "instrument/lower/lower.h"
#include "instrument/unit/unit.h"

/* Appends the blob and gives its id. False if there is nothing to note. `lowering` is NULL on the host, and
 * for device code without probes. */
bool unit_write_notes(const struct unit *unit, const char *arch, const struct lowering *lowering,
                      struct buffer *blob, uint64_t *id);
