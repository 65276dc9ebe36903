#include "instrument/front/caches.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/subprocess.h"
#include "instrument/base/receipt.h"
#include "instrument/base/settings.h"
#include "instrument/sources/source_filter.h"
#include "store/profile/profile.h"

#define KEY_OPTION "--cucov-key="
#define RECEIPT_START "\ncucov-receipt "

/* Tells the receipt of this call from a stored one. */
#define CALL_VARIABLE "CUCOV_CACHE_CALL"

/* ccache sets the first for all that it starts, and the second for those that it waits for. Older ones leave
 * that set when they give up. */
#define DISABLED_VARIABLE "CCACHE_DISABLE"
#define CACHING_VARIABLE "UNCACHED_ERR_FD"

enum cache cache_named(const char *program) {
  const char *name = basename(program);
  return !strcmp(name, "ccache") ? CACHE_CCACHE : !strcmp(name, "sccache") ? CACHE_SCCACHE : CACHE_NONE;
}

/* Only what it says of this source counts, so a new profile leaves most objects in the cache. */
static void describe_profile(const char *path, const char *source, struct buffer *out) {
  SCOPED(profile_free) struct profile profile = {0};
  struct error error;
  if (!profile_read(path, source, &profile, &error)) buffer_add_string(out, error.message);
  if (profile.digest) buffer_add(out, &profile.digest, sizeof profile.digest);
}

static char *make_key(const char *source) {
  SCOPED(buffer_free) struct buffer all = {0};
  struct settings settings;
  struct error ignored;
  SCOPED_FREE char *real = realpath(source, NULL);
  if (!real || !settings_read(&settings, &ignored) || !file_read("/proc/self/exe", &all, &ignored))
    return NULL;
  SCOPED_FREE char *root = sources_root(&settings, real);
  buffer_add_string(&all, real);
  buffer_add_string(&all, root);
  settings_describe(&all);
  if (settings.profile) describe_profile(settings.profile, real, &all);
  return must_printf(KEY_OPTION "%016" PRIx64, hash_bytes(must_text(&all), all.size));
}

/* A pattern is an option, or the start of one and a star. */
static bool may_match_key(const char *pattern) {
  size_t fixed = strcspn(pattern, "*");
  return !strncmp(pattern, KEY_OPTION,
                  pattern[fixed] && fixed < strlen(KEY_OPTION) ? fixed : strlen(KEY_OPTION));
}

void cache_heed_key(char *ccache) {
  SCOPED(outcome_free)
  struct outcome asked =
      subprocess_run((struct subprocess){(char *[]){ccache, "-k", "ignore_options", NULL}, .captures = true});
  SCOPED(buffer_free) struct buffer kept = {0};
  for (char *rest = asked.output.data, *pattern; rest && (pattern = strtok_r(rest, " \t\n", &rest));)
    if (!may_match_key(pattern)) buffer_printf(&kept, "%s ", pattern);
  setenv(IGNORED_VARIABLE, must_text(&kept), true);
}

static void instruct_ccache(const char *call) {
  SCOPED_FREE char *self = realpath("/proc/self/exe", NULL), *link = must_printf("/proc/%d/exe", getpid());
  const char *prefix = self && !strpbrk(self, " \t\n$") ? self : link; /* it is split into words */
  setenv("CCACHE_PREFIX", prefix, true);
  setenv("CCACHE_PREFIX_CPP", prefix, true);
  setenv("CCACHE_CPP2", "1", true); /* the source is compiled, and not what ccache preprocessed */
  unsetenv("CCACHE_NOCPP2");
  setenv(CALL_VARIABLE, call, true);
}

/* Takes the receipt out of the messages. False if there is none, or it is a stored one that will not do. */
static bool take_receipt(struct buffer *messages, const char *call) {
  char *start =
      messages->size ? memmem(messages->data, messages->size, RECEIPT_START, strlen(RECEIPT_START)) : NULL;
  if (!start) return false;
  char *name = NULL;
  size_t size = strtoul(start + strlen(RECEIPT_START), &name, 10);
  const char *end = messages->data + messages->size;
  struct span receipt = span_after(span_between(strchrnul(name, '\n'), end), 1);
  if (size > receipt.size) return false;
  receipt.size = size;
  bool is_stored = !span_is(span_trim(span_between(name, receipt.bytes)), call);
  if (is_stored && (receipt_count(receipt, RECEIPT_REFUSED) || !receipt_is_current(receipt))) return false;
  buffer_add(receipt_own(), receipt.bytes, receipt.size);
  if (is_stored) receipt_add(receipt_own(), RECEIPT_CACHE_HIT, "");
  size_t rest = (size_t)(end - span_end(receipt));
  memmove(start, span_end(receipt), rest);
  buffer_truncate(messages, (size_t)(start - messages->data) + rest);
  return true;
}

static bool try_ccache(char *const *words, const char *call, int *status) {
  SCOPED(outcome_free) struct outcome outcome = subprocess_run((struct subprocess){words, .captures = true});
  if (outcome_is_good(&outcome) && !take_receipt(&outcome.errors, call)) return false;
  outcome_show(&outcome);
  *status = outcome.status;
  return true;
}

bool cache_compile(char *const *words, size_t first_argument, const struct compile *compile, int *status) {
  SCOPED_FREE char *key = make_key(compile->source);
  if (!key) return false;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  SCOPED_FREE char *call = must_printf("%d-%lld-%ld", getpid(), (long long)now.tv_sec, now.tv_nsec);
  instruct_ccache(call);
  SCOPED(command_free) struct command_line command = {0};
  for (size_t i = 0; words[i]; i++) {
    if (i == first_argument) command_add(&command, key);
    command_add(&command, words[i]);
  }
  bool is_done = try_ccache(command.words.items, call, status);
  if (!is_done) {
    unsetenv("CCACHE_NORECACHE");
    setenv("CCACHE_RECACHE", "1", true);
    is_done = try_ccache(command.words.items, call, status);
  }
  unsetenv("CCACHE_PREFIX");
  return is_done;
}

bool cache_take_key(struct command_line *command) {
  for (size_t i = 1; i < command->words.count; i++) {
    if (strncmp(command->words.items[i], KEY_OPTION, strlen(KEY_OPTION)) != 0) continue;
    unsetenv("CCACHE_PREFIX");
    unsetenv(CACHING_VARIABLE);
    return command_remove(command, command->words.items[i]);
  }
  return false;
}

void cache_show_receipt(void) {
  const char *call = getenv(CALL_VARIABLE);
  const struct buffer *receipt = receipt_own();
  fprintf(stderr, RECEIPT_START "%zu %s\n%s", receipt->size, call ? call : "", must_text(receipt));
}

static bool read_process(long pid, const char *name, struct buffer *contents) {
  SCOPED_FREE char *path = must_printf("/proc/%ld/%s", pid, name);
  struct error ignored;
  return file_read(path, contents, &ignored);
}

/* A script may stand between. */
static bool has_ccache_above(void) {
  for (long pid = getppid(); pid > 1;) {
    SCOPED_FREE char *link = must_printf("/proc/%ld/exe", pid), *program = realpath(link, NULL);
    if (program && cache_named(program) == CACHE_CCACHE) return true;
    SCOPED(buffer_free) struct buffer status = {0};
    const char *parent =
        read_process(pid, "status", &status) ? strstr(buffer_text(&status), "\nPPid:") : NULL;
    pid = parent ? strtol(parent + strlen("\nPPid:"), NULL, 10) : 0;
  }
  return false;
}

/* The only traces may be the variable that it added last to what our parent gave it, and that this process
 * has had children, unless it took the compiler for a second source. A mistake here costs a lookup or a hit,
 * and never gives a wrong object. */
static bool ccache_disabled_itself(const char *own_name, const char *compiler) {
  static const char entry[] = DISABLED_VARIABLE "=1";
  char **last = environ;
  while (*last && last[1]) last++;
  SCOPED(buffer_free) struct buffer parents = {0};
  struct rusage children;
  return (!access(compiler, F_OK) || (!getrusage(RUSAGE_CHILDREN, &children) && children.ru_minflt)) &&
         strchr(own_name, '/') && *last && !strcmp(*last, entry) &&
         read_process(getppid(), "environ", &parents) &&
         !memmem(buffer_text(&parents), parents.size, entry, sizeof entry);
}

enum cache_in_front cache_in_front(const char *own_name, const char *compiler, enum cache behind) {
  if (getenv(CACHING_VARIABLE) && has_ccache_above()) return FRONT_WAITS;
  if (!getenv(CACHING_VARIABLE) && (behind || !ccache_disabled_itself(own_name, compiler))) return FRONT_NONE;
  unsetenv(CACHING_VARIABLE);
  unsetenv(DISABLED_VARIABLE);
  return FRONT_GAVE_UP;
}

/* It gives up if preprocessing fails, or if compiling succeeds and leaves no object. */
int cache_turn_away(const struct compile *compile) {
  if (compile->makes_no_code || !compile->source) return EXIT_FAILURE;
  SCOPED_FREE char *object = compile_object_path(compile);
  if (file_is_regular(object)) unlink(object);
  return EXIT_SUCCESS;
}

bool cache_check_prefix(struct error *error) {
  const char *prefix = getenv("CCACHE_PREFIX");
  return !prefix || strcmp(basename(prefix), "cucov") != 0 ||
         failure(error,
                 "as CCACHE_PREFIX, cucov would share cached objects with plain builds; unset it, and use "
                 "\"cucov build\" or \"cucov ccache nvcc\"");
}
