/* The database's format, and how an older one is brought up to date. */
#pragma once

#include "store/db/sql.h"

enum { FORMAT_APPLICATION_ID = 0x43554356 };

struct format {
  int version;
  const char *const
      *steps; /* steps[n] is the SQL that turns format n into n + 1; format 0 is an empty file */
  const char *views;
};

extern const struct format current_format;

/* True if a database with these numbers is ours, and no newer than `format`. */
bool format_check(const struct format *format, const char *path, int64_t application_id, int64_t version,
                  struct error *error);

/* Runs the steps that the database lacks and makes its views anew, all or nothing. */
bool format_upgrade(struct database *database, const struct format *format, struct error *error);
