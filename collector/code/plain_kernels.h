/* Kernels that ran from modules without probes, like a library's. They have no rows, so the shard lists their
 * names. */
#pragma once

/* Takes the name of any kernel that ran, or NULL. */
void plain_kernels_note(const char *name);
