/* The library that `cucov run` and `cucov build` put in LD_AUDIT. The loader shows it each library before
 * anything binds to that. It enters every process of a run, so it does nothing more until a redirected
 * function is called. */
#include <dlfcn.h>
#include <linux/limits.h>

#include "redirect/ctest.h"
#include "redirect/loaded_object.h"
#include "redirect/python_path.h"
#include "redirect/redirect.h"
#include "redirect/static_tls.h"
#include "redirect/system_call.h"
#include "redirect/watch.h"

#define EXPORTED __attribute__((visibility("default")))

/* A library to redirect, and ours that takes its calls. */
struct audited_library {
  const char *library;  /* how its file's name starts */
  const char *function; /* that it must have */
  router route;
  char *path; /* of ours, or "" */
  _Atomic router loaded;
};

static any_function route_cupti(struct redirection *called);
static any_function route_nvrtc(struct redirection *called);

static char collector_path[PATH_MAX], hook_path[PATH_MAX + sizeof NVRTC_HOOK_NAME];
/* Wheels and the toolkit also have libnvrtc-HASH.so and libnvrtc.alt.so. */
static struct audited_library targets[] = {
    {.library = "libcupti.so", .route = route_cupti, .path = collector_path},
    {.library = "libnvrtc", .function = "nvrtcCompileProgram", .route = route_nvrtc, .path = hook_path}};
enum { TARGET_COUNT = sizeof targets / sizeof *targets };

static size_t page_size;
static struct loaded_object program;
static bool is_ctest;
static bool has_started; /* the libraries that come with the program are all there */
static const struct link_map *dlsym_homes[2];

/* A shared library's headers are mapped at its base, unless it was linked for a fixed address. */
static bool object_of(const struct link_map *map, struct loaded_object *object) {
  unsigned char is_resident;
  const ElfW(Ehdr) *header = (void *)map->l_addr;
  if (system_call(SYS_mincore, (long)header, 1, (long)&is_resident) ||
      !text_after((const char *)header, ELFMAG))
    return false;
  *object = (struct loaded_object){map->l_addr, (void *)(map->l_addr + header->e_phoff), header->e_phnum,
                                   page_size};
  return true;
}

static any_function programs_function(const char *name) {
  for (size_t home = 0; home < 2 && dlsym_homes[home]; home++) {
    struct loaded_object object;
    void *function = object_of(dlsym_homes[home], &object) ? object_find(&object, name) : NULL;
    if (function) return (any_function)function;
  }
  return NULL;
}

static any_function route_nowhere(struct redirection *called) {
  return called->original;
}

/* Ours goes into the program's namespace, where it shares the program's libc. */
static router load_router(const char *path) {
  void *(*open_library)(Lmid_t, const char *, int) =
      (void *(*)(Lmid_t, const char *, int))programs_function("dlmopen");
  void *(*find_symbol)(void *, const char *) = (void *(*)(void *, const char *))programs_function("dlsym");
  void *library = open_library && find_symbol ? open_library(LM_ID_BASE, path, RTLD_LAZY) : NULL;
  router route = library ? (router)find_symbol(library, ROUTER_NAME) : NULL;
  return route ? route : route_nowhere;
}

static any_function route_to(struct audited_library *target, struct redirection *called) {
  if (!target->loaded) target->loaded = load_router(target->path);
  return target->loaded(called);
}

static any_function route_cupti(struct redirection *called) {
  return route_to(&targets[0], called);
}

static any_function route_nvrtc(struct redirection *called) {
  return route_to(&targets[1], called);
}

static void copy_text(char *to, const char *text) {
  while ((*to++ = *text++)) continue;
}

/* Copies, since a program may write over its environment. Another tool's library there is no use. */
static void note_paths(const char *collector, bool covers_jit) {
  size_t length = 0;
  while (collector[length]) length++;
  if (length >= PATH_MAX || !file_is_named(collector, "libcucov")) return;
  copy_text(collector_path, collector);
  if (!covers_jit) return;
  copy_text(hook_path, collector);
  copy_text(hook_path + (file_name(collector) - collector), NVRTC_HOOK_NAME);
}

static uintptr_t fact_of(const void *kernels_list, uintptr_t type) {
  for (const ElfW(auxv_t) *fact = kernels_list; fact->a_type != AT_NULL; fact++)
    if (fact->a_type == type) return fact->a_un.a_val;
  return 0;
}

/* Under any auditor valgrind finds faults in glibc, and it does not follow a restart. `cucov run` put ours
 * last. */
static void keep_out_of_children(char **environment) {
  for (; *environment; environment++) {
    char *last = (char *)text_after(*environment, "LD_AUDIT=");
    for (char *at = last; at && *at; at++)
      if (*at == ':') last = at;
    if (last && file_is_named(last, AUDIT_LIBRARY_NAME)) *last = '\0';
  }
}

/* glibc gives constructors the environment, which the kernel's own list follows. */
__attribute__((constructor)) static void read_environment(int count, char **arguments, char **environment) {
  (void)count;
  char **entry = environment;
  const char *collector = NULL, *jit_cache = NULL;
  for (; *entry; entry++) {
    if (!collector) collector = text_after(*entry, "CUDA_INJECTION64_PATH=");
    if (!jit_cache) jit_cache = text_after(*entry, JIT_CACHE_VARIABLE "=");
  }
  if (collector) note_paths(collector, jit_cache && *jit_cache);
  page_size = fact_of(entry + 1, AT_PAGESZ);
  const char *file = fact_of(entry + 1, AT_BASE) ? (const char *)fact_of(entry + 1, AT_EXECFN) : NULL;
  if (file && file_is_named(file, "valgrind"))
    keep_out_of_children(environment);
  else
    watch_start(arguments, environment, file);
  if (file)
    program = (struct loaded_object){0, (void *)fact_of(entry + 1, AT_PHDR), fact_of(entry + 1, AT_PHNUM),
                                     page_size};
  python_path_restore(arguments, environment);
  is_ctest = file && ctest_is_named(file);
  static_tls_start((struct process_start){arguments, environment, file});
}

EXPORTED unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie) {
  struct loaded_object object;
  *cookie = 0;
  if (space == LM_ID_BASE && !*map->l_name) program.base = map->l_addr;
  if (space != LM_ID_BASE || !*map->l_name || !map->l_addr || !page_size) return 0;
  if (file_holds_dlsym(map->l_name) && !dlsym_homes[1]) dlsym_homes[dlsym_homes[0] != NULL] = map;
  if (file_is_named(map->l_name, "libc.so") && object_of(map, &object)) watch_children(&object, &program);
  if (!has_started && !file_holds_dlsym(map->l_name) && object_of(map, &object))
    static_tls_make_room(&object);
  if (is_ctest && *collector_path && file_is_named(map->l_name, "libc.so") && object_of(map, &object))
    ctest_redirect(&object, collector_path);
  for (const struct audited_library *target = targets; target < targets + TARGET_COUNT; target++) {
    if (!*target->path || !file_is_named(map->l_name, target->library)) continue;
    if (!object_of(map, &object) || (target->function && !object_find(&object, target->function))) continue;
    if (redirect_object(&object, NULL, target->route)) *cookie = map->l_addr;
  }
  return 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned change) {
  (void)cookie;
  has_started |= change == LA_ACT_CONSISTENT;
}

EXPORTED unsigned la_objclose(uintptr_t *cookie) {
  if (*cookie) redirect_forget(*cookie);
  return 0;
}
