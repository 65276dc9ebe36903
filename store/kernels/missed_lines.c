/* Finds the lines that an instantiation has code for and misses, while another covers them. */
#include "common/scoped.h"
#include "store/kernels/launches.h"
#include "store/kernels/read.h"

struct line_use {
  uint32_t item; /* its index */
  bool is_covered;
};
typedef LIST(struct line_use) line_uses;

struct line_reader {
  struct database *database;
  struct coverage *coverage;
  struct map words, doubted; /* by word_key: the bits that count, and the first words of functions in doubt */
  line_uses *uses;           /* for each kernel */
  int64_t array;             /* the unit that is being read, and of its functions: */
  struct notes notes;
  struct map by_symbol; /* their indexes, from 1 */
  size_t *first_call;
};

static uint64_t word_key(int64_t array, int64_t word) {
  return (uint64_t)array << 32 | (uint64_t)word;
}

static void add_words(struct line_reader *reader, sqlite3_stmt *row) {
  while (sql_next(reader->database, row)) {
    uint64_t key = word_key(sql_integer(row, 0), sql_integer(row, 1));
    must(map_set(&reader->words, key, map_get(&reader->words, key) | sql_integer(row, 2)));
  }
}

static void read_words(struct line_reader *reader, const struct launch_filter *filter) {
  struct database *database = reader->database;
  int64_t run = reader->coverage->run.id;
  for (sqlite3_stmt *row = sql_rows(database, "read_doubted_words", run); sql_next(database, row);)
    must(map_set(&reader->doubted, word_key(sql_integer(row, 0), sql_integer(row, 1)), true));
  if (!filter_narrows(filter)) return add_words(reader, sql_rows(database, "read_run_words", run));
  chosen_list chosen = choose_launches(database, reader->coverage, filter);
  EACH(launches, &chosen) add_words(reader, sql_rows(database, "vector_words", launches->vector));
  free(chosen.items);
}

static void close_unit(struct line_reader *reader) {
  notes_free(&reader->notes);
  map_free(&reader->by_symbol);
  free(reader->first_call);
}

static void open_unit(struct line_reader *reader, int64_t array) {
  close_unit(reader);
  reader->array = array;
  struct notes *notes = &reader->notes;
  for (sqlite3_stmt *row = sql_rows(reader->database, "device_notes", array);
       sql_next(reader->database, row);) {
    struct notes_blob blob = {.bytes = sqlite3_column_blob(row, 0)};
    blob.size = (size_t)sqlite3_column_bytes(row, 0);
    notes_decode_calls(&blob, notes, &(struct error){0});
  }
  reader->first_call = must_calloc(notes->function_count + 1, sizeof *reader->first_call);
  for (size_t i = 0; i < notes->call_count; i++) reader->first_call[notes->calls[i].caller + 1]++;
  for (size_t i = 0; i < notes->function_count; i++) {
    reader->first_call[i + 1] += reader->first_call[i];
    must(map_set(&reader->by_symbol, notes->functions[i].symbol, (int64_t)i + 1));
  }
}

/* A function that never ran adds nothing: the line that calls it is missed, or the linker kept another unit's
 * copy. */
static void add_lines_of_function(struct line_reader *reader, const struct notes_function *function,
                                  line_uses *uses) {
  const struct coverage *coverage = reader->coverage;
  bool has_run = false, is_doubted = map_get(&reader->doubted, word_key(reader->array, function->first_word));
  for (uint32_t i = 0; i < function->word_count; i++)
    has_run |= map_get(&reader->words, word_key(reader->array, function->first_word + i)) != 0;
  if (!has_run && !is_doubted && !function->is_kernel) return;
  for (sqlite3_stmt *row = sql_rows(reader->database, "read_sites_of_words", reader->array,
                                    function->first_word, function->word_count);
       sql_next(reader->database, row);) {
    int64_t probe = sql_integer(row, 0);
    size_t id = (size_t)sql_integer(row, 1);
    uint32_t place = id < coverage->item_id_bound ? coverage->place_of_item[id] : 0;
    bool is_set = map_get(&reader->words, word_key(reader->array, probe / 32)) >> probe % 32 & 1;
    if (place && coverage->items.items[place - 1].kind == ITEM_LINE && (is_set || !is_doubted))
      LIST_ADD(uses, (struct line_use){place - 1, is_set});
  }
}

/* With those of what it calls, as under -G, but not of what it launches. */
static void add_lines_of_kernel(struct line_reader *reader, size_t kernel, line_uses *uses) {
  const struct notes *notes = &reader->notes;
  SCOPED(map_free) struct map seen = {0};
  LIST(size_t) reached = {0};
  if (kernel < notes->function_count) LIST_ADD(&reached, kernel);
  for (size_t i = 0; i < reached.count; i++) {
    size_t function = reached.items[i];
    add_lines_of_function(reader, &notes->functions[function], uses);
    for (size_t call = reader->first_call[function]; call < reader->first_call[function + 1]; call++) {
      size_t callee = (size_t)map_get(&reader->by_symbol, notes->calls[call].symbol);
      if (!callee || notes->functions[callee - 1].is_kernel || map_get(&seen, callee)) continue;
      must(map_set(&seen, callee, true));
      LIST_ADD(&reached, callee - 1);
    }
  }
  free(reached.items);
}

static int by_item_covered_first(const void *left, const void *right) {
  const struct line_use *a = left, *b = right;
  return a->item != b->item ? ORDER(a->item, b->item) : ORDER(b->is_covered, a->is_covered);
}

/* Leaves one use of each line. */
static void join_uses(line_uses *uses) {
  LIST_SORT(uses, by_item_covered_first);
  size_t kept = 0;
  EACH(use, uses)
    if (!kept || uses->items[kept - 1].item != use->item) uses->items[kept++] = *use;
  uses->count = kept;
}

static void read_uses(struct line_reader *reader, const struct map *wanted) {
  struct database *database = reader->database;
  for (sqlite3_stmt *row = sql_rows(database, "read_kernel_copies", reader->coverage->run.id);
       sql_next(database, row);) {
    const struct compiled_kernel *kernel = kernel_of_row(wanted, row, 1);
    if (!kernel) continue;
    if (reader->array != sql_integer(row, 0)) open_unit(reader, sql_integer(row, 0));
    line_uses *uses = &reader->uses[kernel - reader->coverage->kernels.items];
    add_lines_of_kernel(reader, (size_t)sql_integer(row, 2), uses);
    join_uses(uses);
  }
  close_unit(reader);
}

static void compare_instantiations(const struct line_reader *reader, const struct kernel_template *template,
                                   const struct map *doubted) {
  const struct coverage *coverage = reader->coverage;
  SCOPED(map_free) struct map covered = {0};
  EACH(kernel, template)
    EACH(use, &reader->uses[kernel - coverage->kernels.items])
      if (use->is_covered) must(map_set(&covered, use->item, true));
  EACH(kernel, template)
    EACH(use, &reader->uses[kernel - coverage->kernels.items]) {
      const struct item *line = &coverage->items.items[use->item];
      if (!use->is_covered && map_get(&covered, use->item) && line->on[SIDE_DEVICE].state == STATE_COVERED &&
          !map_get(doubted, (uint64_t)kernel->id))
        LIST_ADD(&kernel->missed_lines, line);
    }
}

bool kernels_read_missed_lines(struct database *database, struct coverage *coverage,
                               const struct launch_filter *filter, struct error *error) {
  SCOPED(map_free) struct map wanted = {0}, doubted = {0};
  template_list templates = templates_of(coverage);
  EACH(template, &templates)
    EACH(kernel, template)
      if (template->tally.covered > 1 && kernel->result.state == STATE_COVERED)
        must(map_set(&wanted, (uint64_t)kernel->id, (intptr_t)kernel));
  sql_begin_reading(database);
  if (wanted.count && !(filter->test && sql_number(database, "read_may_lack_launches", coverage->run.id))) {
    struct line_reader reader = {database, coverage,
                                 .uses = must_calloc(coverage->kernels.count, sizeof *reader.uses)};
    for (sqlite3_stmt *row = sql_rows(database, "read_doubted_kernels", coverage->run.id);
         sql_next(database, row);)
      must(map_set(&doubted, (uint64_t)sql_integer(row, 0), true));
    read_words(&reader, filter);
    read_uses(&reader, &wanted);
    EACH(template, &templates) compare_instantiations(&reader, template, &doubted);
    for (size_t i = 0; i < coverage->kernels.count; i++) free(reader.uses[i].items);
    free(reader.uses);
    map_free(&reader.words);
    map_free(&reader.doubted);
  }
  free(templates.items);
  return sql_end(database, error);
}
