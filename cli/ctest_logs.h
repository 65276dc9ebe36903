/* A test that never loads the collector leaves no record, and `select` must know it all the same. CTest's log
 * has every test that it started, and NameTests.cmake tells us in which folders ctest ran. */
#pragma once

#include <time.h>

#include "store/db/sql.h"

struct ctest_logs {
  char *folders; /* the path of a file with one on each line, or NULL */
  struct timespec since;
};

/* Names that file in the environment. */
struct ctest_logs ctest_logs_watch(void);

bool ctest_logs_exist(const struct ctest_logs *logs);
void ctest_logs_add_tests(const struct ctest_logs *logs, struct database *database, int64_t run);
void ctest_logs_forget(struct ctest_logs *logs);
