#include "analysis/select/shared_state.h"

#include "analysis/select/state_uses.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "model/totals.h"

/* What a source without probes keeps, any later test may read. */
enum { UNSEEN_VARIABLE = 0 };

/* Running an item makes this use. */
struct item_use {
  uint64_t variable;
  bool reads;
  enum state_write write;
  const char *place; /* of a write, like "a.cu:3: table" */
  size_t next;       /* of the same item: its index + 1 */
  size_t process;    /* the last in which a test ran it */
  bool is_told;
};

struct tracker {
  const struct coverage *coverage;
  const struct activity *activity;
  const change_list *changes;
  LIST(struct item_use) uses;
  size_t *first_use; /* for each place of a hit: an index + 1 */
  allocations owned;
  size_t process;     /* counts from 1 */
  struct map changed; /* in it: a variable -> the index + 1 of the use that wrote it */
};

static void add_use(struct tracker *tracker, const struct item *item, struct item_use use) {
  size_t *first = &tracker->first_use[item - tracker->coverage->items.items];
  use.next = *first;
  LIST_ADD(&tracker->uses, use);
  *first = tracker->uses.count;
}

static const char *place_of(struct tracker *tracker, const char *path, const struct state_use *use) {
  return use->write
             ? allocations_keep(&tracker->owned, must_printf("%s:%u: %.*s", path, use->line, SPAN(use->name)))
             : NULL;
}

/* Its statement or, if that was not measured, the innermost function around it. */
static const struct item *item_at(struct items items, uint32_t line) {
  const struct item *found = items_statement_at(items, line);
  if (found && item_state(found, SIDE_EITHER) != STATE_UNMEASURED) return found;
  for (const struct item *item = items_on_line(items, line).end; item != items.begin;)
    if (function_holds_line(--item, line)) return item;
  return NULL;
}

/* ---- Which functions a text can lead to, by their names alone ---- */

struct function {
  struct span code; /* after its name */
  size_t namesake;  /* the one before: its index + 1 */
};

struct functions {
  LIST(struct function) all;
  struct map last_named; /* an index + 1 */
};

static void functions_add(struct functions *functions, const struct state_source *source) {
  EACH(body, &source->bodies) {
    struct span code = {source->code.bytes + body->start, body->end - body->start};
    uint64_t key = hash_span(take_token(&code));
    LIST_ADD(&functions->all, (struct function){code, (size_t)map_get(&functions->last_named, key)});
    must(map_set(&functions->last_named, key, (int64_t)functions->all.count));
  }
}

static void functions_free(struct functions *functions) {
  free(functions->all.items);
  map_free(&functions->last_named);
}

/* Maps each word of the code to `value`, and those of the functions that it leads to. */
static void note_callees(const struct functions *functions, struct span start, int64_t value,
                         struct map *words) {
  SCOPED_FREE LIST(struct span) waiting = {0};
  for (LIST_ADD(&waiting, start); waiting.count;)
    for (struct span code = waiting.items[--waiting.count], word; (word = take_token(&code)).size;) {
      if (!is_word_byte(*word.bytes) || map_get(words, hash_span(word))) continue;
      must(map_set(words, hash_span(word), value));
      for (size_t i = (size_t)map_get(&functions->last_named, hash_span(word)); functions->all.items && i--;
           i = functions->all.items[i].namesake)
        LIST_ADD(&waiting, functions->all.items[i].code);
    }
}

/* ---- Sources ---- */

struct probed_file {
  struct state_source source;
  state_use_list uses;
};

static void add_write_of_change(struct tracker *tracker, const struct change *change, const char *path,
                                const struct state_use *use, struct map *written) {
  if (use->write != WRITES_ANY_TIME || map_get(written, use->variable)) return;
  must(map_set(written, use->variable, true));
  struct item_use added = {use->variable, .write = use->write, .place = place_of(tracker, path, use)};
  EACH(item, &change->impact.items) add_use(tracker, *item, added);
}

static void apply(const struct line_edit *edit, const struct lines *lines, struct buffer *text) {
  for (uint32_t line = 1; line <= lines->count; line++) {
    if (line == edit->first) buffer_add(text, edit->added.bytes, edit->added.size);
    if (line < edit->first || line >= edit->first + edit->removed)
      buffer_printf(text, "%.*s\n", SPAN(lines_at(lines, line)));
  }
}

/* A change can lead to writes that did not run before: any of its function as it becomes, and of what that
 * calls.
 */
static void read_change(struct tracker *tracker, const struct change *change, const struct probed_file *files,
                        const struct functions *functions, const struct map *variables) {
  const struct covered_file *first = tracker->coverage->files.items;
  SCOPED(buffer_free) struct buffer text = {0};
  apply(&change->edit, &files[change->file - first].source.text.written, &text);
  SCOPED(state_source_free)
  struct state_source source = state_source_read(change->file->path, must_text(&text), text.size);
  SCOPED_FREE state_use_list uses = state_find_uses(&source, variables);
  SCOPED(map_free) struct map callees = {0}, written = {0};
  EACH(body, &source.bodies) {
    if (change->edit.first < body->line || change->edit.first > body->last_line) continue;
    struct span code = {source.code.bytes + body->start, body->end - body->start};
    struct span name = take_token(&code);
    note_callees(functions, code, true, &callees);
    EACH(use, &uses)
      if (use->function.bytes == name.bytes)
        add_write_of_change(tracker, change, change->file->path, use, &written);
  }
  for (size_t i = 0; i < tracker->coverage->files.count; i++)
    EACH(use, &files[i].uses)
      if (map_get(&callees, hash_span(use->function)))
        add_write_of_change(tracker, change, first[i].path, use, &written);
}

static void read_probed_files(struct tracker *tracker) {
  const struct coverage *coverage = tracker->coverage;
  SCOPED_FREE struct probed_file *files = must_calloc(coverage->files.count, sizeof *files);
  SCOPED(map_free) struct map variables = {0};
  SCOPED(functions_free) struct functions functions = {0};
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    files[i].source = state_source_read(file->path, file->text ? file->text : "", file->text_size);
    state_find_variables(&files[i].source, &variables);
    functions_add(&functions, &files[i].source);
  }
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    files[i].uses = state_find_uses(&files[i].source, &variables);
    EACH(use, &files[i].uses) {
      const struct item *item = item_at(file->items, use->line);
      if (item)
        add_use(tracker, item,
                (struct item_use){use->variable, use->reads, use->write,
                                  .place = place_of(tracker, file->path, use)});
    }
  }
  EACH(change, tracker->changes) read_change(tracker, change, files, &functions, &variables);
  for (size_t i = 0; i < coverage->files.count; i++) {
    free(files[i].uses.items);
    state_source_free(&files[i].source);
  }
}

static void read_plain_unit(struct tracker *tracker, const struct project_file *unit, struct map *callees) {
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  if (!file_is_regular(unit->location) || !file_read(unit->location, &text, &ignored)) return;
  SCOPED(state_source_free)
  struct state_source source = state_source_read(unit->path, must_text(&text), text.size);
  SCOPED(map_free) struct map variables = {0};
  state_find_variables(&source, &variables);
  SCOPED_FREE state_use_list uses = state_find_uses(&source, &variables);
  SCOPED(functions_free) struct functions functions = {0};
  functions_add(&functions, &source);
  SCOPED(map_free) struct map own = {0}; /* apart, since two sources can each have a function of one name */
  EACH(use, &uses)
    if (use->write)
      note_callees(&functions, use->statement, (intptr_t)place_of(tracker, unit->path, use), &own);
  for (size_t i = 0; i < own.capacity; i++)
    if (own.entries[i].value) must(map_set(callees, own.entries[i].key, own.entries[i].value));
}

/* Like "build" of "table::build<int>". */
static struct span last_word_of(const char *function) {
  struct span rest = {function, strcspn(function, "<(")}, last = rest;
  for (struct span token; (token = take_token(&rest)).size;) last = token;
  return last;
}

/* There it is not known when a statement runs, so calling one of the functions that it names stands for that.
 */
static void read_plain_units(struct tracker *tracker, const struct plain_sources *plain) {
  SCOPED(map_free) struct map callees = {0};
  EACH(unit, &plain->units) read_plain_unit(tracker, *unit, &callees);
  EACH(item, &tracker->coverage->items) {
    if (item->kind != ITEM_FUNCTION) continue;
    struct span name = last_word_of(item->text);
    const char *place = (const char *)(intptr_t)map_get(&callees, hash_span(name));
    if (place)
      add_use(tracker, item, (struct item_use){UNSEEN_VARIABLE, .write = WRITES_ANY_TIME, .place = place});
  }
}

#define EACH_USE(index, tracker, test)                              \
  EACH_HIT(hit, &(test)->covered)                                   \
  for (size_t index = (tracker)->first_use[hit / SIDES]; (index)--; \
       (index) = (tracker)->uses.items[index].next) /* NOLINT(bugprone-macro-parentheses) */

/* The write of a changed variable that the test reads, or NULL. */
static struct item_use *changed_input(struct tracker *tracker, const struct test *test) {
  if (!tracker->changed.count) return NULL;
  int64_t writer = map_get(&tracker->changed, UNSEEN_VARIABLE);
  EACH_USE(i, tracker, test) {
    const struct item_use *use = &tracker->uses.items[i];
    if (!writer && use->reads) writer = map_get(&tracker->changed, use->variable);
  }
  return writer ? &tracker->uses.items[writer - 1] : NULL;
}

static void note_writes(struct tracker *tracker, const struct test *test, bool is_affected,
                        bool is_in_order) {
  EACH_USE(i, tracker, test) {
    struct item_use *use = &tracker->uses.items[i];
    bool writes = use->write == WRITES_ANY_TIME || (use->write && use->process != tracker->process);
    if (is_affected && writes && !map_get(&tracker->changed, use->variable))
      must(map_set(&tracker->changed, use->variable, (int64_t)i + 1));
    if (is_in_order && !test->inexact) use->process = tracker->process;
  }
}

static bool are_in_order(const struct turn *turns, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (turns[i].position <= (i ? turns[i - 1].position : 0)) return false;
  return true;
}

static void choose_reader(struct item_use *input, bool *chosen, struct selection *selection) {
  if (!*chosen && !input->is_told)
    LIST_ADD(&selection->reasons,
             must_printf("%s may keep a result of the change, so later tests of the same process that "
                         "can use it are kept",
                         input->place));
  input->is_told |= !*chosen;
  *chosen = true;
}

/* If their order is not known, any can have come first. */
static void follow_process(struct tracker *tracker, const struct turn *turns, size_t count,
                           const bool *is_affected, struct selection *selection) {
  bool is_in_order = are_in_order(turns, count);
  size_t known = 0;
  tracker->process++;
  do {
    known = tracker->changed.count;
    for (const struct turn *turn = turns; turn < turns + count; turn++) {
      size_t index = (size_t)(turn->test - tracker->activity->tests.items);
      struct item_use *input = changed_input(tracker, turn->test);
      if (input) choose_reader(input, &selection->chosen[index], selection);
      note_writes(tracker, turn->test, input || is_affected[index], is_in_order);
    }
  } while (!is_in_order && known != tracker->changed.count);
  map_free(&tracker->changed);
}

void shared_state_choose(const struct coverage *coverage, const struct activity *activity,
                         const struct plain_sources *plain, const change_list *changes,
                         const bool *is_affected, struct selection *selection) {
  struct tracker tracker = {coverage, activity, .changes = changes};
  const struct turn *turns = activity->turns.items;
  for (size_t first = 0, end = 0; first < activity->turns.count; first = end) {
    bool has_affected = false;
    for (; end < activity->turns.count && turns[end].process == turns[first].process; end++)
      has_affected |= is_affected[turns[end].test - activity->tests.items];
    if (!has_affected || end - first < 2) continue;
    if (!tracker.first_use) {
      tracker.first_use = must_calloc(hit_bound(coverage) / SIDES, sizeof *tracker.first_use);
      read_probed_files(&tracker);
      read_plain_units(&tracker, plain);
    }
    if (!tracker.uses.items) break;
    follow_process(&tracker, turns + first, end - first, is_affected, selection);
  }
  free(tracker.uses.items);
  free(tracker.first_use);
  allocations_free(&tracker.owned);
}
