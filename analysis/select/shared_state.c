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
  const item_list *changes;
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

static const struct item *outermost_function_at(struct items items, uint32_t line) {
  FOR_ITEMS(item, items)
    if (function_holds_line(item, line)) return item;
  return NULL;
}

/* A change can also lead to a write of its function that did not run before. */
static void add_use_in_file(struct tracker *tracker, const struct covered_file *file,
                            const struct state_use *use) {
  const struct item *item = item_at(file->items, use->line);
  struct item_use added = {use->variable, use->reads, use->write,
                           .place = place_of(tracker, file->path, use)};
  if (item) add_use(tracker, item, added);
  added.reads = false;
  const struct item *function = NULL;
  EACH(change, tracker->changes) {
    if (use->write != WRITES_ANY_TIME || &tracker->coverage->files.items[(*change)->file] != file) continue;
    if (!function) function = outermost_function_at(file->items, use->line);
    if (function && function_holds_line(function, (*change)->line)) add_use(tracker, *change, added);
  }
}

static void read_probed_files(struct tracker *tracker) {
  const struct coverage *coverage = tracker->coverage;
  SCOPED_FREE struct state_source *sources = must_calloc(coverage->files.count, sizeof *sources);
  SCOPED(map_free) struct map variables = {0};
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    sources[i] = state_source_read(file->path, file->text ? file->text : "", file->text_size);
    state_find_variables(&sources[i], &variables);
  }
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    SCOPED_FREE state_use_list uses = state_find_uses(&sources[i], &variables);
    EACH(use, &uses) add_use_in_file(tracker, file, use);
    state_source_free(&sources[i]);
  }
}

/* Maps each word of the statement to `place`, and those of the source's functions that it leads to. */
static void note_callees(const struct state_source *source, struct span statement, const char *place,
                         struct map *callees) {
  SCOPED(map_free) struct map seen = {0};
  SCOPED_FREE LIST(struct span) waiting = {0};
  for (LIST_ADD(&waiting, statement); waiting.count;)
    for (struct span code = waiting.items[--waiting.count], word; (word = take_token(&code)).size;) {
      uint64_t key = hash_bytes(word.bytes, word.size);
      if (!is_word_byte(*word.bytes) || map_get(&seen, key)) continue;
      must(map_set(&seen, key, true));
      must(map_set(callees, key, (intptr_t)place));
      EACH(body, &source->bodies) {
        struct span function = {source->code.bytes + body->start, body->end - body->start};
        if (span_equal(take_token(&function), word)) LIST_ADD(&waiting, function);
      }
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
  EACH(use, &uses)
    if (use->write) note_callees(&source, use->statement, place_of(tracker, unit->path, use), callees);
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
    const char *place = (const char *)(intptr_t)map_get(&callees, hash_bytes(name.bytes, name.size));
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
                         const struct plain_sources *plain, const item_list *changes, const bool *is_affected,
                         struct selection *selection) {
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
