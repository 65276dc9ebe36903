/* What stands after a key of .cucov.ini: quotes, comments, lists, and the spellings of switches and numbers.
 */
#pragma once

#include "common/settings/ini.h"

/* Adds the settings in the rest of one line. */
bool values_add(struct settings_file *file, const struct key *key, struct span text, uint32_t line,
                struct error *error);
