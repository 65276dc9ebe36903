#include "instrument/lower/note_kernels.h"

#include <string.h>

#include "common/binary/demangle.h"
#include "common/map.h"
#include "common/scoped.h"

struct definitions {
  struct map by_probe; /* to a const struct site */
  LIST(const struct site *) without_probes;
  bool are_kernels; /* else they are all functions, of which a kernel holds those that it inlines */
};

static void add_definition(struct definitions *definitions, const struct site *site) {
  if (site->probe != NOTES_NO_PROBE)
    must(map_set(&definitions->by_probe, site->probe, (intptr_t)site));
  else if (site->cause)
    LIST_ADD(&definitions->without_probes, site);
}

static struct definitions definitions_of(const struct site_list *list) {
  struct definitions definitions = {.are_kernels = list->knows_kernels};
  EACH(kernel, &list->kernels) add_definition(&definitions, kernel);
  EACH(listed, &list->sites)
    if (!list->knows_kernels && listed->site.kind == SITE_FUNCTION)
      add_definition(&definitions, &listed->site);
  return definitions;
}

/* Scopes are those of C++ or Python. */
static const char *without_scopes(const char *name) {
  const char *start = name + strlen(name);
  while (start > name && start[-1] != ':' && start[-1] != '.') start--;
  return start;
}

static bool is_named(const struct definitions *definitions, const struct site *site, const char *name) {
  return definitions->are_kernels ? !strcmp(site->text, name)
                                  : !strcmp(without_scopes(site->text), without_scopes(name));
}

static const struct site *definition_of(const struct definitions *definitions, const struct plan *plan,
                                        const char *name) {
  EACH(mapping, &plan->mappings) {
    const struct site *site = (const struct site *)(intptr_t)map_get(&definitions->by_probe, mapping->probe);
    if (site && (definitions->are_kernels || is_named(definitions, site, name))) return site;
  }
  EACH(site, &definitions->without_probes)
    if (is_named(definitions, *site, name)) return *site;
  return NULL;
}

noted_kernels note_kernels(const struct site_list *list, const struct lowering *lowering) {
  noted_kernels kernels = {0};
  struct definitions definitions = definitions_of(list);
  for (uint32_t i = 0; i < lowering->ptx->functions.count; i++) {
    const struct ptx_function *function = &lowering->ptx->functions.items[i];
    if (!function->is_kernel) continue;
    SCOPED_FREE char *symbol = must_strndup(function->name.bytes, function->name.size);
    bool is_instantiation;
    SCOPED_FREE char *name = must(demangle_template(symbol, &is_instantiation));
    const struct site *site = definition_of(&definitions, &lowering->plans[i], name);
    if (site)
      LIST_ADD(&kernels, (struct notes_kernel){must_strdup(symbol), i, site->file, site->line, site->cause});
    else if (!is_instantiation)
      LIST_ADD(&kernels, (struct notes_kernel){must_strdup(symbol), i, .file = NOTES_NO_FILE});
  }
  map_free(&definitions.by_probe);
  free(definitions.without_probes.items);
  return kernels;
}
