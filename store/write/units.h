/* Turning a unit's notes into rows: its files, the items in them, and the sites that tie probes to items. */
#pragma once

#include "common/binary/notes.h"
#include "store/db/sql.h"

/* The unit's id in probe_array. Notes that cannot be read give 0, and `unreadable` says why. */
int64_t unit_id(struct database *database, const struct notes_blob *blob, struct error *unreadable);
