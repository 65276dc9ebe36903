#include "cli/ctest_logs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/must.h"
#include "store/runs/ctest_log.h"

int64_t ctest_logs_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

struct ctest_logs ctest_logs_watch(void) {
  const char *temporary = getenv("TMPDIR");
  struct ctest_logs logs = {
      .folders = must_printf("%s/cucov-ctest-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp")};
  int descriptor = mkstemp(logs.folders);
  if (descriptor < 0) {
    free(logs.folders);
    return (struct ctest_logs){0};
  }
  close(descriptor);
  logs.since_ns = ctest_logs_now_ns();
  setenv("CUCOV_CTEST_FOLDERS", logs.folders, true);
  return logs;
}

bool ctest_logs_exist(const struct ctest_logs *logs) {
  struct stat status;
  return logs->folders && !stat(logs->folders, &status) && status.st_size;
}

bool ctest_logs_add_tests(const struct ctest_logs *logs, struct database *database, int64_t run) {
  FILE *folders = logs->folders ? fopen(logs->folders, "re") : NULL;
  char *folder = NULL;
  bool is_part = false;
  for (size_t room = 0; folders && getline(&folder, &room, folders) >= 0;) {
    folder[strcspn(folder, "\n")] = 0;
    is_part |= ctest_log_add_tests(database, run, folder, logs->since_ns);
  }
  free(folder);
  if (folders) fclose(folders);
  return is_part;
}

void ctest_logs_forget(struct ctest_logs *logs) {
  if (logs->folders) unlink(logs->folders);
  free(logs->folders);
  logs->folders = NULL;
}
