#include "instrument/front/front.h"

#include <string.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/base/receipt.h"
#include "instrument/base/settings.h"
#include "instrument/base/workspace.h"
#include "instrument/front/caches.h"
#include "instrument/front/watcher.h"
#include "instrument/host/compilers.h"
#include "instrument/host/driver.h"
#include "instrument/host/response_files.h"
#include "instrument/nvcc/wrapper.h"
#include "instrument/stages/search_path.h"
#include "redirect/watch.h"

enum { STATUS_BAD_USAGE = 2 };

struct call {
  struct command_line command;         /* from the compiler on */
  struct command_line expanded, owned; /* the same with its response files read, and their words */
  struct compile compile;
  enum cache cache;
  struct command_line
      cache_words; /* it and its KEY=VALUE settings; none if the compiler's name is a link to it */
  bool is_behind_ccache;
};

static void call_free(struct call *call) {
  compile_free(&call->compile);
  command_free(&call->command);
  command_free(&call->cache_words);
  command_free(&call->expanded);
  command_free_words(&call->owned);
}

static void read_compile(char *const *words, struct call *call) {
  bool is_expanded = response_files_expand(words, &call->expanded, &call->owned);
  call->compile = compile_read(is_expanded ? call->expanded.words.items : words);
}

static bool names_source(char *const *words) {
  SCOPED(call_free) struct call call = {0};
  read_compile(words, &call);
  return call.compile.source;
}

/* With links followed, or "". The caller frees it. */
static char *real_program(const char *name) {
  SCOPED_FREE char *found = strchr(name, '/') ? must_strdup(name) : search_path_find(name, getenv("PATH"));
  char *real = found ? realpath(found, NULL) : NULL;
  return real ? real : must_strdup("");
}

static bool is_cucov(const char *word) {
  return !strcmp(basename(word), "cucov");
}

static void use_cache(struct call *call, enum cache cache, const char *program) {
  call->cache = cache;
  command_free(&call->cache_words);
  if (program) command_add(&call->cache_words, program);
}

/* Build flags, caches and cucov itself may come before the compiler, in any order. */
static bool read_call(int argc, char **argv, struct call *call, struct error *error) {
  int at = 1;
  for (;; at++) {
    if (!settings_take_flags(argc, argv, &at, error)) return false;
    if (at == argc)
      return failure(error,
                     "name the compiler after the build flags, as in \"cucov --level=line nvcc app.cu\"");
    if (cache_named(argv[at]))
      use_cache(call, cache_named(argv[at]), argv[at]);
    else if (call->cache && !strncmp(argv[at], IGNORED_SETTING, strlen(IGNORED_SETTING)))
      setenv(IGNORED_VARIABLE, argv[at] + strlen(IGNORED_SETTING), true);
    else if (call->cache && argv[at][strcspn(argv[at], "=/")] == '=')
      command_add(&call->cache_words, argv[at]);
    else if (!is_cucov(argv[at]))
      break;
  }
  call->command = command_copy(argv + at);
  call->is_behind_ccache = cache_take_key(&call->command);
  read_compile(call->command.words.items, call);
  SCOPED_FREE char *real = real_program(argv[at]);
  if (cache_named(real)) use_cache(call, cache_named(real), NULL);
  return true;
}

/* A script or a wrapper of another name may not pass our options on, so we wait for the compiler that it
 * starts. */
static bool is_compiler(const char *name) {
  SCOPED_FREE char *real = real_program(name);
  return !*real || watch_is_compiler(name) || watch_is_compiler(real);
}

static int run_wrapper_script(char *const *words, const struct compile *compile) {
  struct outcome outcome;
  struct error error;
  if (!watcher_run(words, &outcome, receipt_own(), &error)) {
    complain("warning: compiled without probes, so this code will be in no report: %s", error.message);
    return subprocess_become(words);
  }
  bool should_compile = compile->stops_at_object || compile->source;
  if (outcome_is_good(&outcome) && should_compile && !compile->makes_no_code &&
      !receipt_has_units(receipt_text(receipt_own())) && !watcher_is_listening())
    complain("warning: compiled without probes, since %s is not nvcc, GCC or Clang, and started none",
             *words);
  return status_to_end_with(outcome.status);
}

/* What a link to a cache stands for, or NULL. */
static char *find_past_caches(const char *name) {
  for (const char *folders = getenv("PATH"); folders;
       folders = strchr(folders, ':') ? strchr(folders, ':') + 1 : NULL) {
    char *found = search_path_find(basename(name), folders);
    SCOPED_FREE char *real = real_program(found ? found : "/");
    if (!cache_named(real)) return found;
    free(found);
  }
  return NULL;
}

static int compile_directly(const struct call *call) {
  setenv("CCACHE_DISABLE", "1", true); /* for links to ccache that the compiler comes across */
  SCOPED(command_free) struct command_line command = command_copy(call->command.words.items);
  char **words = command.words.items;
  SCOPED_FREE char *real = real_program(*words), *found = NULL;
  /* sccache cannot be turned off, and under watch a cache would come back to us. */
  if (cache_named(real) == CACHE_SCCACHE || (cache_named(real) && !is_compiler(*words))) {
    if (!(found = find_past_caches(*words))) return subprocess_become(words);
    *words = found;
  }
  if (!is_compiler(*words)) return run_wrapper_script(words, &call->compile);
  bool is_host = (is_host_compiler(*words) || is_host_compiler(real)) && !strstr(basename(real), "nvcc");
  if (is_host) return host_compiler_main(words, NULL);
  int status = wrapper_main(words);
  /* It has a receipt only if the build was good, and the program of -run failed. */
  if (status) watcher_tell(receipt_text(receipt_own()));
  return status;
}

static int compile_through_cache(const struct call *call) {
  const struct compile *compile = &call->compile;
  if (call->cache == CACHE_SCCACHE && watcher_is_listening())
    receipt_add(receipt_own(), RECEIPT_SCCACHE, "");
  else if (call->cache == CACHE_SCCACHE)
    complain("warning: sccache is left out, since it could hand back an object without probes; ccache works");
  if (call->cache != CACHE_CCACHE || call->is_behind_ccache || !compile->source ||
      !compile->stops_at_object || compile->makes_no_code)
    return compile_directly(call);
  SCOPED(command_free) struct command_line words = {0};
  EACH(word, &call->cache_words.words) command_add(&words, *word);
  size_t first_argument = words.words.count + 1;
  EACH(word, &call->command.words) command_add(&words, *word);
  char **own_words =
      call->cache_words.words.count ? call->cache_words.words.items : call->command.words.items;
  SCOPED_FREE char *ccache = real_program(*own_words);
  cache_heed_key(ccache);
  int status = 0;
  return cache_compile(words.words.items, first_argument, compile, &status) ? status_to_end_with(status)
                                                                            : compile_directly(call);
}

static int compile(const struct call *call, const char *settings_path) {
  int status = compile_through_cache(call);
  if (status) return status;
  const struct compile *compile = &call->compile;
  struct buffer *receipt = receipt_own();
  if (compile->source && !compile->makes_no_code && !receipt_has_units(receipt_text(receipt)))
    receipt_add(receipt, RECEIPT_REFUSED, compile->source);
  if (call->is_behind_ccache)
    cache_show_receipt();
  else if (settings_path)
    compile_add_dependency(compile, settings_path);
  watcher_tell(receipt_text(receipt));
  return status;
}

static void tell_only(const char *kind) {
  receipt_add(receipt_own(), kind, "");
  watcher_tell(receipt_text(receipt_own()));
}

static int refuse(const struct error *error) {
  complain("%s", error->message);
  return STATUS_BAD_USAGE;
}

static int take_call(int argc, char **argv, bool is_stand_in) {
  SCOPED(call_free) struct call call = {0};
  struct error error;
  if (!read_call(argc, argv, &call, &error)) return refuse(&error);
  char *const *words = call.command.words.items;
  enum cache_in_front in_front =
      call.is_behind_ccache ? FRONT_NONE : cache_in_front(argv[0], *words, call.cache);
  if (!call.cache && !is_stand_in && !cache_check_prefix(&error)) return refuse(&error);
  if (in_front == FRONT_WAITS) return cache_turn_away(&call.compile);
  SCOPED_FREE char *ccache = in_front && !call.cache ? search_path_find("ccache", getenv("PATH")) : NULL;
  if (ccache) use_cache(&call, CACHE_CCACHE, ccache);
  if (call.is_behind_ccache && call.compile.makes_no_code) return subprocess_become(words);
  /* The compiler that we wrap may be a script that runs us again. */
  if (workspace_exists()) return subprocess_become(words);
  /* What a build learns from these must not depend on us, and may be kept. */
  bool is_discarded =
      watcher_is_listening() && call.compile.output && !strcmp(call.compile.output, "/dev/null");
  if (compile_is_test_program(&call.compile) || (is_discarded && call.compile.source)) {
    tell_only(RECEIPT_TEST_PROGRAM);
    return subprocess_become(words);
  }
  SCOPED_FREE char *settings_path = NULL;
  if (!settings_take_file(call.compile.source, &settings_path, &error)) return refuse(&error);
  if (!words[1] && !is_compiler(*words)) {
    complain("%s is not nvcc, GCC or Clang; to run a program, use \"cucov run -- %s\"", *words, *words);
    return STATUS_BAD_USAGE;
  }
  return compile(&call, settings_path);
}

/* `file` is what the build started, with the arguments `given`. */
static int stand_in(char *file, char **given) {
  SCOPED_FREE char *real = realpath(file, NULL);
  const char *name = real ? basename(real) : "";
  bool is_bazel = !strncmp(name, "bazel", strlen("bazel"));
  if (is_bazel) tell_only(RECEIPT_BAZEL);
  /* Clang's name sets its language. The variable is that of a GCC that optimises as it links. */
  bool is_driver = watch_is_compiler(name) && (watch_is_compiler(file) || !strstr(name, "clang")) &&
                   given[1] && strncmp(given[1], "-cc1", strlen("-cc1")) != 0 && !getenv("COLLECT_GCC");
  if (!is_driver && !(cache_named(name) && names_source(given))) {
    execv(file, given);
    return subprocess_become((char *[]){file, NULL});
  }
  SCOPED(command_free) struct command_line words = command_copy((char *[]){"cucov", file, NULL});
  if (is_driver && !watch_is_compiler(file) && !strstr(name, "nvcc")) words.words.items[1] = real;
  while (*++given) command_add(&words, *given);
  return take_call((int)words.words.count, words.words.items, true);
}

bool front_is_wanted(int argc, char **argv) {
  if (argc > 2 && !strcmp(argv[0], WATCH_STAND_IN)) return true;
  return argc > 1 && (settings_is_flag(argv[1]) || cache_named(argv[1]) || is_host_compiler(argv[1]) ||
                      wrapper_is_wanted(argv[1]));
}

int front_main(int argc, char **argv) {
  watcher_leave();
  return strcmp(argv[0], WATCH_STAND_IN) != 0 ? take_call(argc, argv, false) : stand_in(argv[1], argv + 2);
}
