#include "redirect/watch.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <unistd.h>

#include "redirect/redirect.h"
#include "redirect/system_call.h"

#define AUDIT_ENTRY "LD_AUDIT="
enum { MOST_KEPT = 64, KEPT_BYTES = 1 << 17 };

/* Copies, since a program may write over its environment. */
static struct {
  char text[KEPT_BYTES], *variables[MOST_KEPT];
  size_t size, count;
  const char *auditor;
} kept;

static struct loaded_object homes[2]; /* of `environ`, of which a program may have its own copy */
static any_function real_execve, real_execvpe, real_spawn, real_spawnp;

static const char *find_text(const char *text, const char *part) {
  while (*text && !text_after(text, part)) text++;
  return *text ? text : NULL;
}

static bool is_version(const char *text) {
  while (*text == '-' || *text == '.' || (*text >= '0' && *text <= '9')) text++;
  return !*text;
}

bool watch_is_compiler(const char *path) {
  static const char names[][8] = {"nvcc", "gcc", "g++", "cc", "c++", "clang", "clang++"};
  const char *name = file_name(path), *target = find_text(name, "-linux-");
  for (const char *at = target ? target + 1 : name; *at && (target || at == name); at++) {
    for (size_t i = 0; i < sizeof names / sizeof *names && (at == name || at[-1] == '-'); i++) {
      const char *rest = text_after(at, names[i]);
      if (rest && is_version(rest)) return !texts_are_equal(name, "cc1");
    }
  }
  return false;
}

/* The others would keep what they compile, and later hand it to a plain build. */
static bool is_for_cucov(const char *path) {
  const char *name = file_name(path), *bazel = text_after(name, "bazel");
  return watch_is_compiler(path) || texts_are_equal(name, "ccache") || texts_are_equal(name, "sccache") ||
         (bazel && (!*bazel || *bazel == '-'));
}

static size_t count_words(char *const *words) {
  size_t count = 0;
  while (words && words[count]) count++;
  return count;
}

static const char *value_of(char *const *environment, const char *start) {
  for (; environment && *environment; environment++)
    if (text_after(*environment, start)) return text_after(*environment, start);
  return NULL;
}

static size_t length_to(const char *text, char end) {
  size_t length = 0;
  while (text[length] && text[length] != end) length++;
  return length;
}

static char *copy_to(char *out, const char *text, char end) {
  while (*text && *text != end) *out++ = *text++;
  *out = '\0';
  return out;
}

static char *keep(const char *text, char end) {
  size_t size = length_to(text, end) + 1;
  if (kept.size + size > KEPT_BYTES) return NULL;
  char *copy = kept.text + kept.size;
  copy_to(copy, text, end);
  kept.size += size;
  return copy;
}

static void keep_variables(char **environment) {
  const char *list = value_of(environment, AUDIT_ENTRY);
  const char *ours = list ? find_text(list, AUDIT_LIBRARY_NAME) : NULL;
  while (ours && ours > list && ours[-1] != ':') ours--;
  kept.auditor = ours ? keep(ours, ':') : NULL;
  for (; *environment && kept.count < MOST_KEPT; environment++) {
    char *copy = text_after(*environment, "CUCOV_") ? keep(*environment, '\0') : NULL;
    if (copy) kept.variables[kept.count++] = copy;
  }
}

void watch_start(char **arguments, char **environment, const char *file) {
  static char real[PATH_MAX];
  const char *log = value_of(environment, WATCH_LOG_VARIABLE "=");
  const char *cucov = value_of(environment, WATCH_PROGRAM_VARIABLE "=");
  if (!log || !cucov || system_call(SYS_faccessat, AT_FDCWD, (long)log, F_OK)) return;
  keep_variables(environment);
  /* Unlike `file`, this is never a script, and has a name that tells what it is. */
  if (!file || !*arguments ||
      system_call_4(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)real, sizeof real - 1) < 0 ||
      !is_for_cucov(real))
    return;
  size_t count = count_words(arguments);
  const char *words[count + 3];
  words[0] = WATCH_STAND_IN;
  words[1] = text_after(file, "/dev/fd/") || text_after(file, "/proc/") ? real : file;
  for (size_t i = 0; i <= count; i++) words[i + 2] = arguments[i];
  system_call(SYS_execve, (long)cucov, (long)words, (long)environment);
}

/* A call of libc's that starts a program: `before` are the arguments ahead of the environment. */
struct start {
  any_function function;
  long before[5];
  bool is_spawn;
};

static int call(const struct start *start, char *const *environment) {
  const long *a = start->before;
  if (!start->is_spawn) return ((int (*)(long, long, char *const *))start->function)(a[0], a[1], environment);
  return ((int (*)(long, long, long, long, long, char *const *))start->function)(a[0], a[1], a[2], a[3], a[4],
                                                                                 environment);
}

/* It may run after vfork, and so uses only the stack. */
static int start_watched(struct start start, char *const *given) {
  const char *log = value_of(given, WATCH_LOG_VARIABLE "="), *others = value_of(given, AUDIT_ENTRY);
  bool has_auditor = others && find_text(others, AUDIT_LIBRARY_NAME);
  if (log && (!*log || has_auditor)) return call(&start, given);
  size_t given_count = count_words(given), count = 0;
  char *environment[given_count + kept.count + 2];
  for (size_t i = 0; i < given_count; i++)
    if (has_auditor || !text_after(given[i], AUDIT_ENTRY)) environment[count++] = given[i];
  for (size_t i = 0; i < kept.count && !log; i++) {
    size_t length = length_to(kept.variables[i], '=');
    char name[length + 2];
    copy_to(copy_to(name, kept.variables[i], '='), "=", '\0');
    if (!value_of(given, name)) environment[count++] = kept.variables[i];
  }
  if (!others) others = "";
  char list[sizeof AUDIT_ENTRY + length_to(others, '\0') + length_to(kept.auditor, '\0') + 1];
  char *end = copy_to(copy_to(list, AUDIT_ENTRY, '\0'), others, '\0');
  copy_to(copy_to(end, *others ? ":" : "", '\0'), kept.auditor, '\0');
  if (!has_auditor) environment[count++] = list;
  environment[count] = NULL;
  return call(&start, environment);
}

static char *const *own_environment(void) {
  for (size_t i = 0; i < 2; i++) {
    char ***variable = object_find(&homes[i], "__environ");
    if (variable || (variable = object_find(&homes[i], "environ"))) return *variable;
  }
  return NULL;
}

static int our_execve(long path, long words, char *const *environment) {
  return start_watched((struct start){real_execve, {path, words}, false}, environment);
}

static int our_execvpe(long name, long words, char *const *environment) {
  return start_watched((struct start){real_execvpe, {name, words}, false}, environment);
}

static int our_execv(long path, long words) {
  return our_execve(path, words, own_environment());
}

static int our_execvp(long name, long words) {
  return our_execvpe(name, words, own_environment());
}

static int our_spawn(long pid, long path, long actions, long flags, long words, char *const *environment) {
  return start_watched((struct start){real_spawn, {pid, path, actions, flags, words}, true}, environment);
}

static int our_spawnp(long pid, long name, long actions, long flags, long words, char *const *environment) {
  return start_watched((struct start){real_spawnp, {pid, name, actions, flags, words}, true}, environment);
}

static const struct hook {
  const char *name;
  any_function ours, *real;
} hooks[] = {
    {"execve", (any_function)our_execve, &real_execve},
    {"execvpe", (any_function)our_execvpe, &real_execvpe},
    {"execv", (any_function)our_execv, NULL},
    {"execvp", (any_function)our_execvp, NULL},
    {"posix_spawn", (any_function)our_spawn, &real_spawn},
    {"posix_spawnp", (any_function)our_spawnp, &real_spawnp},
};

static any_function route(struct redirection *called) {
  const struct hook *hook = hooks;
  while (!texts_are_equal(hook->name, called->name)) hook++;
  if (hook->real) *hook->real = called->original; /* posix_spawn has two versions */
  return hook->ours;
}

void watch_children(const struct loaded_object *libc, const struct loaded_object *program) {
  if (!kept.auditor || !program->segments || homes[1].base) return;
  homes[0] = *program;
  homes[1] = *libc;
  for (const struct hook *hook = hooks; hook < hooks + sizeof hooks / sizeof *hooks; hook++) {
    const struct redirection *redirection = redirect_object(libc, hook->name, route);
    if (!redirection) return;
    if (hook->real) *hook->real = redirection->original;
  }
}
