/* Gets notes into a unit's host object. The host compiler runs after every other stage, so cudafe++'s output
 * ends by including a file, which each stage rewrites with the notes that exist so far. */
#pragma once

#include "instrument/base/command_line.h"

#include "common/buffer.h"

/* `stage` is the command of cudafe++ or cicc, which names the unit. `arch` is "" for the host. */
bool host_object_add_notes(const struct command_line *stage, const char *arch, const struct buffer *blob);

/* Call it after cudafe++. */
bool host_object_plant(const struct command_line *cudafe);
