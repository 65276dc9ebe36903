#include "store/runs/ctest_log.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/map.h"
#include "common/scoped.h"
#include "common/secrets/secrets.h"
#include "common/system/file.h"
#include "store/db/intern.h"

static DIR *open_logs(const char *folder) {
  char place[PATH_MAX];
  return snprintf(place, sizeof place, "%s/Testing/Temporary", folder) < PATH_MAX ? opendir(place) : NULL;
}

/* The log is LastTest.log, with a tag in its name in dashboard mode. NULL after the last. */
static const char *next_log(DIR *logs, int64_t since_ns) {
  struct stat status;
  for (struct dirent *entry; (entry = readdir(logs));)
    if (!fnmatch("LastTest[._]*", entry->d_name, 0) && !fstatat(dirfd(logs), entry->d_name, &status, 0) &&
        S_ISREG(status.st_mode) && file_changed_ns(&status) >= since_ns)
      return entry->d_name;
  return NULL;
}

/* Closes `logs`. */
static bool has_log(DIR *logs, const char *pattern, int64_t since_ns) {
  if (!logs) return false;
  const char *name = NULL;
  while ((name = next_log(logs, since_ns)) && fnmatch(pattern, name, 0)) continue;
  bool is_found = name;
  closedir(logs);
  return is_found;
}

bool ctest_log_tells_end(const char *folder, const char *database, int64_t since_ns) {
  DIR *logs = open_logs(folder);
  if (logs) return has_log(logs, "*.log", since_ns);
  char beside[PATH_MAX];
  snprintf(beside, sizeof beside, "%.*s.", (int)(basename(database) - database), database);
  return has_log(open_logs(beside), "*.log", since_ns) || !has_log(open_logs(beside), "*", since_ns);
}

struct heading {
  uint64_t number, total;
  char *name; /* NULL if the line is none */
};

/* Like "3/10 Test: name". */
static struct heading heading_in(const char *line) {
  static const char label[] = " Test: ";
  size_t length = strspn(line, "0123456789/");
  const char *slash = memchr(line, '/', length);
  if (!slash || strncmp(line + length, label, strlen(label))) return (struct heading){0};
  return (struct heading){strtoull(line, NULL, 10), strtoull(slash + 1, NULL, 10),
                          strdup(line + length + strlen(label))};
}

/* Under the name that the collector gives it. A test that was not started has an empty command. */
static void add_test(struct database *database, int64_t run, const char *name, const char *command) {
  static const char started[] = "Command: \"";
  if (strncmp(command, started, strlen(started)) || command[strlen(started)] == '"') return;
  SCOPED_FREE char *shown = sql_need(database, secrets_are_in(command) ? secrets_hide(name) : strdup(name));
  if (!shown) return;
  int64_t test = test_id(database, shown);
  sql_do(database, "run_test_add", run, test, false);
  sql_do(database, "ctest_test_add", run, test);
}

static bool add_tests_of_log(struct database *database, int64_t run, FILE *log) {
  SCOPED(map_free) struct map listed = {0};
  SCOPED_FREE char *line = NULL;
  struct heading heading = {0};
  uint64_t total = 0;
  bool is_output = false;
  for (size_t room = 0; getline(&line, &room, log) >= 0;) {
    line[strcspn(line, "\n")] = 0;
    if (heading.name) {
      add_test(database, run, heading.name, line);
      map_set(&listed, heading.number, true);
      total = heading.total;
      free(heading.name);
    }
    is_output = is_output ? !strstr(line, "<end of output>") : !strcmp(line, "Output:");
    heading = is_output ? (struct heading){0} : heading_in(line);
  }
  free(heading.name);
  return !total || listed.count < total;
}

bool ctest_log_add_tests(struct database *database, int64_t run, const char *folder, int64_t since_ns) {
  DIR *logs = open_logs(folder);
  if (!logs) return false;
  bool is_part = false;
  for (const char *name; (name = next_log(logs, since_ns));) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/Testing/Temporary/%s", folder, name);
    FILE *log = fopen(path, "re");
    if (!log) continue;
    /* One that has no final name may be that of the next ctest, which is just starting. */
    is_part |= add_tests_of_log(database, run, log) && !fnmatch("*.log", name, 0);
    fclose(log);
  }
  closedir(logs);
  return is_part;
}
