#include "collector/cupti/late_redirect.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector/base/threads.h"
#include "collector/code/imports.h"
#include "collector/cupti/routing.h"
#include "common/list.h"
#include "common/system/cuda_libraries.h"
#include "redirect/loaded_object.h"

struct redirect_request {
  bool (*matches)(const char *path);
  const char *only;
  router route;
  unsigned long long loads; /* how many the loader had finished */
};

static struct {
  atomic_ullong loads_seen;
  atomic_bool is_forked;
  const struct redirection *_Atomic disguised_pool;
} state;

struct slot_patch {
  const struct redirection *fresh;
  uintptr_t end; /* of the library's functions */
};

__attribute__((no_sanitize("address", "thread"))) static void patch_slot(const struct loaded_object *object,
                                                                         uintptr_t *slot, size_t symbol,
                                                                         const void *argument) {
  (void)symbol;
  const struct slot_patch *patch = argument;
  if (*slot <= patch->fresh->library || *slot >= patch->end) return;
  EACH_REDIRECTION(each, patch->fresh->pool) {
    if (!each->name) return;
    if (each->library == patch->fresh->library && *slot == (uintptr_t)each->original) {
      object_store(object, slot, (uintptr_t)each->stub);
      return;
    }
  }
}

static int patch_bound_slots(struct dl_phdr_info *info, size_t size, void *patch) {
  (void)size;
  visit_slots(info, patch_slot, patch);
  return 0;
}

struct import {
  uintptr_t base; /* of the library that imports it */
  const char *name;
  any_function replacement;
};

static void replace_if_named(const struct loaded_object *object, uintptr_t *slot, size_t symbol,
                             const void *argument) {
  const struct import *import = argument;
  const ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
  if (!strcmp((const char *)object_table(object, DT_STRTAB) + symbols[symbol].st_name, import->name))
    object_store(object, slot, (uintptr_t)import->replacement);
}

static int replace_import(struct dl_phdr_info *info, size_t size, void *import) {
  (void)size;
  if (info->dlpi_addr == ((const struct import *)import)->base) visit_slots(info, replace_if_named, import);
  return 0;
}

void late_redirect_import(any_function neighbour, const char *name, any_function replacement) {
  struct link_map *map = NULL;
  if (dladdr1((const void *)neighbour, &(Dl_info){0}, (void **)&map, RTLD_DL_LINKMAP))
    dl_iterate_phdr(replace_import, &(struct import){map->l_addr, name, replacement});
}

/* The loader's list stays locked meanwhile, which keeps other threads out of here too. */
static int redirect_if_matching(struct dl_phdr_info *info, size_t size, void *argument) {
  (void)size;
  const struct redirect_request *request = argument;
  if (info->dlpi_adds != request->loads) return 1;
  struct loaded_object object = object_of(info);
  struct slot_patch slot_patch = {0};
  if (request->matches(info->dlpi_name))
    slot_patch.fresh = redirect_object(&object, request->only, request->route);
  if (!slot_patch.fresh) return 0;
  EACH_REDIRECTION(each, slot_patch.fresh->pool)
    if (each->library == object.base && (uintptr_t)each->original >= slot_patch.end)
      slot_patch.end = (uintptr_t)each->original + 1;
  dl_iterate_phdr(patch_bound_slots, &slot_patch);
  return 0;
}

static int note_loads(struct dl_phdr_info *info, size_t size, void *loads) {
  (void)size;
  *(unsigned long long *)loads = info->dlpi_adds;
  return 1;
}

static unsigned long long count_loads(void) {
  unsigned long long loads = 0;
  dl_iterate_phdr(note_loads, &loads);
  return loads;
}

/* A library that another thread is still relocating must not be touched. dladdr waits for that thread. */
static unsigned long long redirect_loaded(struct redirect_request request) {
  do {
    request.loads = count_loads();
    dladdr(&state.loads_seen, &(Dl_info){0});
  } while (dl_iterate_phdr(redirect_if_matching, &request));
  return request.loads;
}

bool late_redirect_is_needless(void) {
  const char *auditors = getenv("LD_AUDIT");
  return auditors && strstr(auditors, AUDIT_LIBRARY_NAME);
}

static bool is_cupti(const char *path) {
  return file_is_named(path, CUPTI_NAME);
}

void late_redirect_cupti(void) {
  if (!late_redirect_is_needless())
    state.loads_seen = redirect_loaded((struct redirect_request){is_cupti, NULL, cupti_route, 0});
}

static any_function before_lookup(struct redirection *called) {
  if (state.is_forked || count_loads() == state.loads_seen) return called->original;
  SHIELD_CALLER;
  late_redirect_cupti();
  return called->original;
}

void late_redirect_future_cupti(void) {
  if (!late_redirect_is_needless())
    redirect_loaded((struct redirect_request){file_holds_dlsym, "dlsym", before_lookup, 0});
}

/* dladdr itself is redirected by now, and dladdr1 is not. */
static int describe_original(const void *address, Dl_info *info) {
  EACH_REDIRECTION(each, state.disguised_pool)
    if (each->name && (const void *)each->stub == address) address = (const void *)each->original;
  return dladdr1(address, info, NULL, 0);
}

static any_function route_dladdr(struct redirection *called) {
  (void)called;
  return (any_function)describe_original;
}

void late_redirect_dladdr(const struct redirection *pool) {
  if (!state.disguised_pool && !atomic_exchange(&state.disguised_pool, pool) && !state.is_forked)
    redirect_loaded((struct redirect_request){file_holds_dlsym, "dladdr", route_dladdr, 0});
}

static int shorten_soname(struct dl_phdr_info *info, size_t size, void *argument) {
  (void)size;
  const struct link_map *map = argument;
  if (info->dlpi_addr != map->l_addr) return 0;
  struct loaded_object object = object_of(info);
  for (ElfW(Dyn) *entry = map->l_ld; entry->d_tag; entry++)
    if (entry->d_tag == DT_SONAME)
      object_store(&object, &entry->d_un.d_val, entry->d_un.d_val + strlen("lib"));
  return 1;
}

/* A program that loads the very same file shares it all the same: the loader compares inodes too. */
void late_hide_library(void *handle) {
  struct link_map *map = NULL;
  if (!dlinfo(handle, RTLD_DI_LINKMAP, &map) && is_cupti(map->l_name)) dl_iterate_phdr(shorten_soname, map);
}

/* The loader's list may have been locked by a thread that is gone. */
void late_redirect_after_fork(void) {
  state.is_forked = true;
}
