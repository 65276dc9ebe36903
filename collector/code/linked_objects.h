/* Tells the shard which sources the loaded programs and libraries were linked from, with probes or without.
 * So `select` knows that a source which it never saw is in no test's program. Call these without the lock. */
#pragma once

#include <stdbool.h>

/* Reads each binary once. `probed` is the loader's name of one that has probes. */
void linked_objects_note(const char *probed);

/* For libraries without probes that were opened since. Also says if the process ran alone. */
void linked_objects_note_late(void);

/* These hold none of the project's code, and are stripped or huge. `path` is "" for the program. */
bool binary_is_installed(const char *path);
