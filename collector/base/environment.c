#include "collector/base/environment.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

#include "collector/base/threads.h"
#include "common/list.h"
#include "common/secrets/secrets.h"
#include "common/system/file.h"
#include "store/shard/format.h"

static char no_test[] = TEST_VARIABLE, *given_test = no_test;

const char *setting(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

static int64_t find_rank(void) {
  static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                          "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "RANK",
                                          "SLURM_PROCID"};
  for (size_t i = 0; i < LENGTH(variables); i++) {
    const char *value = setting(variables[i]);
    char *end = NULL;
    long long rank = value ? strtoll(value, &end, 10) : -1;
    if (rank >= 0 && !*end) return rank;
  }
  return -1;
}

/* Its words, with a NUL between them. */
static struct buffer read_command(void) {
  struct buffer words = {0};
  struct error ignored;
  if (!file_read("/proc/self/cmdline", &words, &ignored) || !words.size)
    buffer_add_string(&words, program_invocation_name);
  while (words.size && !words.data[words.size - 1]) words.size--;
  return words;
}

/* NULL if memory ran out. */
static char *without_secrets(const char *words, size_t size, bool *has_secrets) {
  struct buffer text = {0};
  *has_secrets |= secrets_hide_in_words(words, size, &text);
  if (text.failed) buffer_free(&text);
  return text.data;
}

static size_t start_of_last_word(const struct buffer *words) {
  const char *separator = memrchr(words->data, 0, words->size);
  return separator ? (size_t)(separator - words->data) + 1 : 0;
}

/* For a threadsafe death test GoogleTest starts its own command again, with a filter and this flag after it.
 */
static size_t size_as_started(struct buffer words) {
  static const char flag[] = "--gtest_internal_run_death_test=";
  if (strncmp(words.data + start_of_last_word(&words), flag, strlen(flag))) return words.size;
  for (int i = 0; i < 2 && start_of_last_word(&words); i++) words.size = start_of_last_word(&words) - 1;
  return words.size;
}

static bool only_lists_tests(const struct buffer *words) {
  static const char flag[] = "\0--gtest_list_tests";
  return memmem(words->data, words->size + 1, flag, sizeof flag);
}

/* NameTests.cmake may put a name in brackets, between which CMake does not split at a semicolon. */
static const char *read_given_test(void) {
  enum { BRACKETS = 4 };
  const char *name = setting("CUCOV_TEST");
  if (!name) return NULL;
  size_t size = strlen(name);
  bool is_wrapped = !strncmp(name, "[[[[", BRACKETS) && !strcmp(name + size - BRACKETS, "]]]]");
  int skipped = is_wrapped ? BRACKETS : 0;
  char *copy = NULL;
  if (asprintf(&copy, TEST_VARIABLE "%.*s", (int)size - 2 * skipped, name + skipped) < 0) return name;
  given_test = copy;
  return copy + strlen(TEST_VARIABLE);
}

/* A runner finds a test by its given name, so that stays as it is unless it may quote a secret argument. */
static void name_command(struct environment *process) {
  const char *arguments = setting("CUCOV_ARGUMENTS"), *given = read_given_test();
  SCOPED(buffer_free) struct buffer words = read_command();
  bool keeps_arguments = !arguments || strcmp(arguments, "0"), has_secrets = false;
  if (!words.failed) {
    size_t size = keeps_arguments ? words.size : strlen(words.data);
    if (!keeps_arguments) free(without_secrets(words.data, words.size, &has_secrets));
    const char *name = basename(words.data);
    process->facts.command = without_secrets(words.data, size, &has_secrets);
    if (given)
      process->test = has_secrets ? secrets_hide(given) : strdup(given);
    else if (only_lists_tests(&words))
      process->test = strdup(NO_TEST_NAME);
    else
      process->test = without_secrets(name, MIN(size, size_as_started(words)) - (size_t)(name - words.data),
                                      &has_secrets);
  }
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

void environment_restart(struct environment *process) {
  process->facts.pid = getpid();
  process->facts.started_ns = now_ns(CLOCK_REALTIME);
}

bool environment_read(struct environment *process, struct error *error) {
  static char host[HOST_NAME_MAX + 1], directory[PATH_MAX];
  const char *database = setting("CUCOV_DB"), *run = setting("CUCOV_RUN");
  if (!getcwd(directory, sizeof directory) && (!database || *database != '/'))
    return failure(error, "the current folder has no path (%s); set CUCOV_DB to an absolute one",
                   strerror(errno));
  gethostname(host, sizeof host - 1);
  process->facts = (struct shard_process){
      .run = strdup(run ? run : "default"), .host = host, .directory = directory, .rank = find_rank()};
  process->database = find_database(directory);
  process->test = NULL;
  name_command(process);
  environment_restart(process);
  return (process->facts.run && process->facts.command && process->database && process->test) ||
         failure(error, "out of memory");
}

/* Another thread may be reading the list of variables, which setenv would free to make it longer. */
static void add_variable(char *entry) {
  size_t count = 0;
  while (environ && environ[count]) count++;
  static char **longer;
  if (!(longer = calloc(count + 2, sizeof *longer))) return;
  for (size_t i = 0; i < count; i++) longer[i] = environ[i];
  longer[count] = entry;
  __atomic_store_n(&environ, longer, __ATOMIC_RELEASE);
}

void environment_pass_test(char *variable) {
  enum { LONGEST = 4096 }; /* a much longer one would make exec fail */
  if (variable && strlen(variable) > LONGEST) variable = NULL;
  if (getenv("CUCOV_TEST"))
    putenv(variable ? variable : given_test);
  else if (variable)
    add_variable(variable);
}
