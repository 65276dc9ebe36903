/* What a file's first bytes say of it. They are read without SQLite, which might recover, and so change, a
 * database that belongs to someone else. No lock is taken, so nothing here waits. */
#pragma once

#include <stdint.h>

#include "common/error.h"

enum { DATABASE_APPLICATION_ID = 0x43554356 };

/* `*format` is 0 if the file is missing or empty. One that is not a cucov database is an error. */
bool database_header_read(const char *path, int64_t *format, struct error *error);

/* Is false, with the error for such a file. */
bool database_refuse_foreign(const char *path, struct error *error);
