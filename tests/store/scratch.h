/* A folder of its own for each test, which is the current one while the test runs. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/unit.h"

static int enter_scratch(void **state) {
  char *folder = NULL;
  if (asprintf(&folder, "%s/cucov-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp") < 0) return -1;
  *state = folder;
  return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status, (void)type, (void)place;
  return remove(path);
}

static int leave_scratch(void **state) {
  int result = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  free(*state);
  return result;
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
