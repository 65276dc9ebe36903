#include "collector/process.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

#include "common/file.h"

const char *setting(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

static int64_t find_rank(void) {
  static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                          "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "RANK",
                                          "SLURM_PROCID"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    const char *value = setting(variables[i]);
    char *end = NULL;
    long long rank = value ? strtoll(value, &end, 10) : -1;
    if (rank >= 0 && !*end) return rank;
  }
  return -1;
}

/* The command line with spaces between its words. `*name` is where the program's name starts, past its
 * folder.
 */
static char *read_command(size_t *name) {
  struct buffer words = {0};
  struct error ignored;
  if (!file_read("/proc/self/cmdline", &words, &ignored) || !words.size)
    buffer_add_string(&words, program_invocation_name);
  if (words.failed) {
    buffer_free(&words);
    return NULL;
  }
  const char *slash = strrchr(words.data, '/');
  *name = slash ? (size_t)(slash + 1 - words.data) : 0;
  while (words.size && !words.data[words.size - 1]) words.size--;
  for (size_t i = 0; i < words.size; i++)
    if (!words.data[i]) words.data[i] = ' ';
  return words.data;
}

static const char *find_database(const char *directory) {
  const char *path = setting("CUCOV_DB");
  struct buffer absolute = {0};
  if (!path || *path != '/') buffer_printf(&absolute, "%s/", directory);
  buffer_add_text(&absolute, path ? path : "cucov.db");
  if (absolute.failed) buffer_free(&absolute);
  return absolute.data;
}

bool process_is_static(void) {
  const ElfW(Phdr) *segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
  for (size_t i = 0; segments && i < getauxval(AT_PHNUM); i++)
    if (segments[i].p_type == PT_INTERP) return false;
  return true;
}

void process_restart(struct process *process) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  process->facts.pid = getpid();
  process->facts.started_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

bool process_describe(struct process *process, struct error *error) {
  static char host[HOST_NAME_MAX + 1], directory[PATH_MAX];
  const char *database = setting("CUCOV_DB"), *run = setting("CUCOV_RUN"), *test = setting("CUCOV_TEST");
  if (!getcwd(directory, sizeof directory) && (!database || *database != '/'))
    return failure(error, "the current folder has no path (%s); set CUCOV_DB to an absolute one",
                   strerror(errno));
  gethostname(host, sizeof host - 1);
  size_t name = 0;
  char *command = read_command(&name);
  process->facts = (struct shard_process){.run = strdup(run ? run : "default"),
                                          .host = host,
                                          .command = command,
                                          .directory = directory,
                                          .rank = find_rank()};
  process->database = find_database(directory);
  if (command) process->test = test ? strdup(test) : command + name;
  process_restart(process);
  return (process->facts.run && process->database && process->test) || failure(error, "out of memory");
}
