#include "cli/ctest_logs.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/must.h"
#include "common/text/secrets.h"
#include "store/runs/runs.h"

typedef LIST(char *) test_list;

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
  clock_gettime(CLOCK_REALTIME_COARSE, &logs.since); /* the clock that stamps files */
  setenv("CUCOV_CTEST_FOLDERS", logs.folders, true);
  return logs;
}

static bool read_line(FILE *file, char **line, size_t *room) {
  ssize_t length = getline(line, room, file);
  if (length > 0 && (*line)[length - 1] == '\n') (*line)[length - 1] = 0;
  return length >= 0;
}

/* The name in a line like "3/10 Test: name", or NULL. */
static const char *test_in(const char *line) {
  static const char label[] = " Test: ";
  size_t length = strspn(line, "0123456789/");
  return length && !strncmp(line + length, label, strlen(label)) ? line + length + strlen(label) : NULL;
}

/* A test that was not started has an empty command. */
static void add_tests_of_log(const char *path, test_list *tests) {
  static const char started[] = "Command: \"", output_ends[] = "<end of output>";
  FILE *log = fopen(path, "re");
  char *line = NULL, *test = NULL;
  bool is_output = false;
  for (size_t room = 0; log && read_line(log, &line, &room);) {
    if (test && !strncmp(line, started, strlen(started)) && line[strlen(started)] != '"')
      /* Under the name that the collector gives it. */
      LIST_ADD(tests, must(secrets_are_in(line) ? secrets_hide(test) : strdup(test)));
    free(test);
    is_output = is_output ? !strstr(line, output_ends) : !strcmp(line, "Output:");
    test = !is_output && test_in(line) ? must_strdup(test_in(line)) : NULL;
  }
  free(test);
  free(line);
  if (log) fclose(log);
}

static bool was_written_since(const char *path, struct timespec since) {
  struct stat status;
  return !stat(path, &status) &&
         (status.st_mtim.tv_sec == since.tv_sec ? status.st_mtim.tv_nsec >= since.tv_nsec
                                                : status.st_mtim.tv_sec > since.tv_sec);
}

/* The log is LastTest.log, with a tag in its name in dashboard mode. */
static void add_tests_of_folder(const struct ctest_logs *logs, const char *folder, test_list *tests) {
  char *place = must_printf("%s/Testing/Temporary", folder);
  DIR *listing = opendir(place);
  for (struct dirent *entry; listing && (entry = readdir(listing));) {
    char *path = must_printf("%s/%s", place, entry->d_name);
    if (!strncmp(entry->d_name, "LastTest", strlen("LastTest")) && was_written_since(path, logs->since))
      add_tests_of_log(path, tests);
    free(path);
  }
  if (listing) closedir(listing);
  free(place);
}

bool ctest_logs_exist(const struct ctest_logs *logs) {
  struct stat status;
  return logs->folders && !stat(logs->folders, &status) && status.st_size;
}

void ctest_logs_add_tests(const struct ctest_logs *logs, struct database *database, int64_t run) {
  FILE *folders = logs->folders ? fopen(logs->folders, "re") : NULL;
  char *folder = NULL;
  test_list tests = {0};
  for (size_t room = 0; folders && read_line(folders, &folder, &room);)
    add_tests_of_folder(logs, folder, &tests);
  struct error error;
  if (tests.count && !run_add_tests(database, run, tests.items, tests.count, &error))
    complain("%s. Tests that have no probes are not recorded", error.message);
  EACH(test, &tests) free(*test);
  free(tests.items);
  free(folder);
  if (folders) fclose(folders);
}

void ctest_logs_forget(struct ctest_logs *logs) {
  if (logs->folders) unlink(logs->folders);
  free(logs->folders);
  logs->folders = NULL;
}
