/* What a ctest leaves in the folder where it started. A test that never loads the collector leaves no other
 * record, and `select` must know it all the same. Only logs that were written since that time count. */
#pragma once

#include "store/db/sql.h"

/* ctest gives its log its name only as it ends. If the folder is not here, it may have moved with the
 * database in it; else nothing speaks against an end. */
bool ctest_log_tells_end(const char *folder, const char *database, int64_t since_ns);

/* Adds the tests that it started to the run, and says whether it left out others. For use inside a
 * transaction. */
bool ctest_log_add_tests(struct database *database, int64_t run, const char *folder, int64_t since_ns);
