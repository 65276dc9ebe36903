/* The text of source files, kept so that old runs can be shown after the source has moved on. */
#pragma once

#include "store/db/sql.h"

/* Stores the text of each file of the run that has none yet and is found with the right hash: below `root` if
 * that is not NULL, else or then where it was built, where the run's processes started, or from the current
 * folder. It needs its own transaction. If the database cannot be written, the texts last for this connection
 * only. Either way, read them from the temporary view `known_source(hash, text)`, which this call makes. */
bool sources_store(struct database *database, int64_t run, const char *root, struct error *error);
