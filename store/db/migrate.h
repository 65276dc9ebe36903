/* The database's format, and how an older one is brought up to date. */
#pragma once

#include "store/db/sql.h"

struct format {
  int version;
  const char *const *steps; /* steps[n] turns format n into n + 1; format 0 is an empty file */
  const char *views;
};

extern const struct format current_format;

/* True unless `version` is newer than `format`. */
bool format_is_known(const struct format *format, const char *path, int64_t version, struct error *error);

/* The database's version, inside a transaction. One that is not ours, or is newer, is a failure. */
int64_t format_read(struct database *database, const struct format *format);

/* Runs the steps that the database lacks and makes its views anew, all or nothing. */
bool format_upgrade(struct database *database, const struct format *format, struct error *error);
