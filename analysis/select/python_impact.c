/* A kernel is compiled as a test runs, so an edit can break a launch that never reaches it, or change a type
 * for all of its paths. Only an edit that keeps types and shapes is a matter of its statement alone. */
#include "analysis/select/python_impact.h"

#include <ctype.h>
#include <string.h>

#include "analysis/source/python.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/glob.h"
#include "model/totals.h"

struct search {
  const struct coverage *coverage;
  struct impact impact;
  LIST(char *) names; /* of the kernels that are changed as a whole, and of those that may call one */
  struct map named;
};

static void give_up(struct search *search, const char *reason) {
  if (!search->impact.unbounded) search->impact.widened = reason;
  search->impact.unbounded = true;
}

static const struct item *function_at(const struct covered_file *file, uint32_t line) {
  struct items on_line = items_on_line(file->items, line);
  FOR_ITEMS(item, on_line)
    if (item->kind == ITEM_FUNCTION) return item;
  return NULL;
}

static void add_kernel(struct search *search, const struct covered_file *file,
                       const struct python_statement *head) {
  const struct item *function = function_at(file, head->line);
  if (!function) return give_up(search, "a kernel without probes may call it");
  FOR_ITEMS(item, file->items)
    if (item == function || (item->kind == ITEM_LINE && function_holds_line(function, item->line) &&
                             item->on[SIDE_DEVICE].state == STATE_COVERED))
      LIST_ADD(&search->impact.items, item);
  struct span name = python_defined_name(head);
  uint64_t key = hash_span(name);
  if (!map_get(&search->named, key)) LIST_ADD(&search->names, must_strndup(name.bytes, name.size));
  must(map_set(&search->named, key, true));
}

/* ---- Edits ---- */

static bool is_small_number(struct span token) {
  enum { MOST_DIGITS = 9 }; /* more may need a wider type */
  for (size_t i = 0; i < token.size; i++)
    if (!isdigit((unsigned char)token.bytes[i])) return false;
  return token.size && token.size <= MOST_DIGITS;
}

static bool are_alike(struct span one, struct span other) {
  static const char *const arithmetic[] = {"+", "-", "*", NULL}, *const order[] = {"<", ">", NULL};
  return (is_small_number(one) && is_small_number(other)) ||
         (token_is_one_of(one, arithmetic) && token_is_one_of(other, arithmetic)) ||
         (token_is_one_of(one, order) && token_is_one_of(other, order));
}

static bool changes_only_values(const struct python_statement *before, const struct python_statement *after) {
  static const char *const take_values[] = {"store",  "load", "where",      "maximum", "minimum", "min",
                                            "max",    "abs",  "atomic_add", "if",      "elif",    "while",
                                            "return", "and",  "or",         "not",     NULL};
  static const char *const make_shapes[] = {"shape", "constexpr", "\"", "'", NULL};
  struct span old = before->text, new = after->text, previous = {";", 1};
  for (struct span token; (token = take_token(&old)).size; previous = token) {
    struct span other = take_token(&new);
    bool is_call =
        span_is(token, "(") && is_word_byte(*previous.bytes) && !token_is_one_of(previous, take_values);
    if (is_call || token_is_one_of(token, make_shapes)) return false;
    if (!span_equal(token, other) && (!are_alike(token, other) || span_is(previous, "["))) return false;
  }
  return !new.size;
}

/* False if the edits reach further than their statements. */
static bool add_statements(struct search *search, const struct covered_file *file,
                           const struct python_statement *old, const struct python_statement *new,
                           size_t count) {
  for (; count--; old++, new ++) {
    if (old->indent != new->indent) return false;
    if (python_meaning(old) == python_meaning(new)) continue;
    const struct item *line = items_find_line(file->items, old->line);
    if (!line || line->on[SIDE_DEVICE].state != STATE_COVERED || !changes_only_values(old, new)) return false;
    LIST_ADD(&search->impact.items, line);
  }
  return true;
}

static void compare(struct search *search, const struct covered_file *file, struct span other,
                    uint32_t *line) {
  SCOPED(python_outline_free)
  struct python_outline before = python_outline((struct span){file->text, file->text_size}),
                        after = python_outline(other);
  size_t i = 0, j = 0;
  for (; i < before.statements.count && j < after.statements.count; i++, j++) {
    const struct python_statement *old = &before.statements.items[i], *new = &after.statements.items[j];
    if (old->indent != new->indent || python_meaning(old) != python_meaning(new)) break;
    if (!old->is_kernel || !function_at(file, old->line)) continue;
    if (old->end - i != new->end - j || !add_statements(search, file, old + 1, new + 1, old->end - i - 1)) {
      add_kernel(search, file, old);
      search->impact.widened = "the edit may change how its kernel compiles";
      *line = old->line;
    }
    i = old->end - 1;
    j = new->end - 1;
  }
  if (i == before.statements.count && j == after.statements.count) return;
  give_up(search, "no probe describes Python outside the bodies of kernels");
  *line = i < before.statements.count ? before.statements.items[i].line : 0;
}

/* ---- Users ---- */

enum use { USE_NONE, USE_PLAIN, USE_UNKNOWN };

/* A plain one launches, calls, imports or defines the name. Any other may hand it to a kernel, or only
 * compile it. */
static enum use use_in(struct span rest, const char *name) {
  bool is_import = outline_starts_with_word(rest, "import") || outline_starts_with_word(rest, "from");
  enum use use = USE_NONE;
  for (struct span token; (token = take_token(&rest)).size;) {
    if (!span_is(token, name)) continue;
    struct span ahead = rest, next = take_token(&ahead);
    if (is_import ? span_is(next, "as") : !token_is_one_of(next, (const char *[]){"(", "[", "=", NULL}))
      return USE_UNKNOWN;
    use = USE_PLAIN;
  }
  return use;
}

/* `file` is NULL for one that the run does not hold, whose kernels so no test compiled. */
static void add_users(struct search *search, const struct covered_file *file, struct span text,
                      const char *name) {
  if (!span_holds(text, name)) return;
  SCOPED(python_outline_free) struct python_outline outline = python_outline(text);
  const struct python_statement *kernel = NULL;
  EACH(statement, &outline.statements) {
    if (kernel && statement == outline.statements.items + kernel->end) kernel = NULL;
    bool is_head = file && python_defined_name(statement).size &&
                   (statement->is_kernel || function_at(file, statement->line));
    if (!kernel && is_head) kernel = statement;
    enum use use = use_in(statement->code, name);
    if (use && kernel)
      add_kernel(search, file, kernel);
    else if (use == USE_UNKNOWN)
      give_up(search, "the project hands this kernel or one that calls it on, so any test may compile it");
  }
}

static void add_users_in_tree(struct search *search, const char *root, const char *name) {
  SCOPED(buffer_free) struct buffer paths = {0};
  project_list_files(root, &paths);
  for (const char *path = paths.data; path && path < paths.data + paths.size; path += strlen(path) + 1) {
    if (!project_is_python(path) || glob_is_dependency(path) || coverage_file(search->coverage, path))
      continue;
    SCOPED_FREE char *place = must_printf("%s%s", root, path);
    SCOPED(buffer_free) struct buffer text = {0};
    if (file_is_regular(place) && file_read(place, &text, &(struct error){0}))
      add_users(search, NULL, (struct span){must_text(&text), text.size}, name);
  }
}

static void follow_names(struct search *search, const struct project *project) {
  if (search->names.count && !project->roots.count)
    give_up(search, "the project's files are not here to show who compiles it (see --root)");
  for (size_t i = 0; i < search->names.count && !search->impact.unbounded; i++) {
    const char *name = search->names.items[i];
    EACH(file, &search->coverage->files) {
      if (!project_is_python(file->path)) continue;
      if (file->text)
        add_users(search, file, (struct span){file->text, file->text_size}, name);
      else
        give_up(search, "the text of a file that may call it was never found (see --root)");
    }
    EACH(root, &project->roots) add_users_in_tree(search, *root, name);
  }
}

struct impact python_impact(const struct coverage *coverage, const struct project *project,
                            const struct covered_file *file, struct span other, uint32_t *line) {
  struct search search = {.coverage = coverage};
  compare(&search, file, other, line);
  follow_names(&search, project);
  EACH(name, &search.names) free(*name);
  free(search.names.items);
  map_free(&search.named);
  return search.impact;
}
