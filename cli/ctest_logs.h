/* The logs of each ctest under `cucov run`. NameTests.cmake tells us in which folders they are. */
#pragma once

#include "store/db/sql.h"

struct ctest_logs {
  char *folders; /* the path of a file with one on each line, or NULL */
  int64_t since_ns;
};

/* By the clock that stamps them. */
int64_t ctest_logs_now_ns(void);

/* Names that file in the environment. */
struct ctest_logs ctest_logs_watch(void);

bool ctest_logs_exist(const struct ctest_logs *logs);
void ctest_logs_forget(struct ctest_logs *logs);

/* Like ctest_log_add_tests, for all of them. */
bool ctest_logs_add_tests(const struct ctest_logs *logs, struct database *database, int64_t run);
