#include "instrument/profile/twins.h"

#include <ctype.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "common/text/lines.h"
#include "instrument/profile/rounding.h"
#include "instrument/ptx/call_graph.h"
#include "instrument/ptx/values.h"

static uint64_t hash_of(struct span text) {
  return hash_span(text);
}

/* What stands before a function, or after the last. */
static struct lines lines_before(const struct ptx *ptx, size_t function) {
  const char *start = function ? ptx->functions.items[function - 1].end : ptx->text;
  const char *end =
      function < ptx->functions.count ? ptx->functions.items[function].head.bytes : ptx->text + ptx->size;
  return lines_split(start, (size_t)(end - start));
}

static bool declares_outside(struct span line) {
  return span_holds(line, ".global") || span_holds(line, ".const") || span_holds(line, ".shared") ||
         span_holds(line, ".func");
}

/* The names in those of the other module's declarations that this one does not have. */
static struct map find_foreign_names(const struct ptx *own, const struct ptx *other) {
  SCOPED(map_free) struct map known = {0};
  struct map names = {0};
  for (size_t i = 0; i <= own->functions.count; i++) {
    SCOPED(lines_free) struct lines lines = lines_before(own, i);
    EACH(line, &lines) must(map_set(&known, hash_of(*line), true));
  }
  for (size_t i = 0; i <= other->functions.count; i++) {
    SCOPED(lines_free) struct lines lines = lines_before(other, i);
    EACH(line, &lines) {
      if (!declares_outside(*line) || map_get(&known, hash_of(*line))) continue;
      for (struct span rest = *line, word; (word = ptx_next_word(&rest)).size;)
        if (*word.bytes != '.' && !isdigit((unsigned char)*word.bytes) && !span_is(word, PROBE_VARIABLE))
          must(map_set(&names, hash_of(word), true));
    }
  }
  return names;
}

static bool mentions_any(const struct ptx_function *function, const struct map *names) {
  for (size_t i = 0; names->count && i < function->count; i++)
    for (struct span rest = function->statements[i].operands, word; (word = ptx_next_word(&rest)).size;)
      if (map_get(names, hash_of(word))) return true;
  return false;
}

/* Labels for a debugger are numbered through the module, and no instruction names them. */
static uint64_t hash_code(const struct ptx_function *function) {
  uint64_t hash = hash_of(function->head);
  for (const struct ptx_statement *at = function->statements; at < function->statements + function->count;
       at++)
    if (!span_is(at->opcode, ".loc") && !span_starts_with(at->opcode, "$L__tmp"))
      hash = hash_more(hash, at->whole.bytes, at->whole.size);
  return hash;
}

/* The optimiser fits a function to its callers, unless other units can call it too. */
static bool calls_the_same(const struct call_graph *full, const struct call_graph *light, size_t kernel) {
  SCOPED_FREE bool *is_reached = graph_new_marks(light);
  is_reached[kernel] = true;
  graph_mark_callees(light, is_reached);
  for (size_t i = 0; i < light->ptx->functions.count; i++) {
    const struct ptx_function *callee = &light->ptx->functions.items[i];
    if (!is_reached[i] || callee->is_kernel) continue;
    size_t twin = graph_find(full, callee->name);
    if (twin >= full->ptx->functions.count) return false;
    const struct ptx_function *own = &full->ptx->functions.items[twin];
    bool is_public = full->ptx->is_relocatable && (own->is_visible || own->is_weak);
    if (is_public ? !span_equal(own->head, callee->head) : hash_code(own) != hash_code(callee)) return false;
  }
  return true;
}

bool is_local_depot(const struct ptx_statement *statement) {
  return span_is(statement->opcode, ".local") && span_holds(statement->operands, "__local_depot");
}

static bool has_statement(const struct ptx_function *function, struct span whole) {
  for (size_t i = 0; i < function->count; i++)
    if (!function->statements[i].inline_asm && span_equal(function->statements[i].whole, whole)) return true;
  return false;
}

/* A second copy of a variable would take more memory, and blocks would disagree on where it is. */
static bool shares_variables(const struct ptx_function *kernel, const struct ptx_function *twin) {
  for (const struct ptx_statement *at = twin->statements; at < twin->statements + twin->count; at++) {
    if (at->kind != PTX_DIRECTIVE || is_local_depot(at)) continue;
    if ((declares_outside(at->opcode) || span_is(at->opcode, ".local")) &&
        (at->inline_asm || !has_statement(kernel, at->whole)))
      return false;
  }
  return true;
}

const struct ptx_function **twins_find(const struct ptx *full, const struct ptx *light,
                                       const bool *is_wanted) {
  const struct ptx_function **twins = must_calloc(full->functions.count + 1, sizeof(struct ptx_function *));
  SCOPED(map_free) struct map foreign = find_foreign_names(full, light);
  /* A variable that only probes read goes with them, and so do the stores that a full body needs to see. */
  SCOPED(map_free) struct map lost = find_foreign_names(light, full);
  SCOPED(graph_free) struct call_graph full_graph = {0}, light_graph = {0};
  graph_read(full, &full_graph);
  graph_read(light, &light_graph);
  for (size_t i = 0; i < full->functions.count; i++) {
    const struct ptx_function *kernel = &full->functions.items[i];
    /* Two blocks can share one of these instructions, and each chooses its own body. */
    bool is_alone = !ptx_has_instruction(kernel, "tcgen05");
    size_t at = is_wanted[i] && is_alone ? graph_find(&light_graph, kernel->name) : GRAPH_NONE;
    const struct ptx_function *twin = at < light->functions.count ? &light->functions.items[at] : NULL;
    if (twin && span_equal(kernel->head, twin->head) && !mentions_any(twin, &foreign) &&
        !mentions_any(kernel, &lost) && shares_variables(kernel, twin) && rounding_is_alike(kernel, twin) &&
        calls_the_same(&full_graph, &light_graph, at))
      twins[i] = twin;
  }
  return twins;
}
