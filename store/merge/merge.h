/* Taking in the runs of another database. Doing it twice changes nothing. */
#pragma once

#include "store/db/observer.h"
#include "store/db/sql.h"

/* Each run joins the one called `into` or, if that is NULL, the one of its own name. Where that one is of
 * another commit, it joins NAME@COMMIT instead, and warns. All of it happens, or none. `from` may be
 * `to`. */
bool merge_database(struct database *to, struct database *from, const char *into,
                    const struct observer *observer, struct error *error);
