/* A file has one name in a run, whichever unit holds it. A unit that was built with no root, or outside the
 * file's, spells its path absolutely, while others spell it below their root. The latter name wins.
 *
 * Runs share units, so none is ever changed: the run takes a renamed copy. Both calls need a transaction. */
#pragma once

#include "store/db/sql.h"

/* The unit that stands for `array` under the names that the run knows so far: mostly `array` itself. */
int64_t file_names_unit(struct database *database, int64_t run, int64_t array);

/* After rollups_end. Moves what the run recorded before it knew a name to the renamed units. */
void file_names_unify(struct database *database, int64_t run);
