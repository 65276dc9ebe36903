#include "store/write/rollups.h"

#include "common/binary/notes.h"
#include "store/db/intern.h"
#include "store/runs/file_versions.h"

enum { MOST_CREDITS_IN_MEMORY = 1 << 17 };

struct word_site {
  uint32_t bit, item, file;
};

/* A word of an array in which some bit was set, with the sites of its 32 probes. */
struct known_word {
  uint32_t array, word;
  uint32_t bits; /* set since the rollups began */
  enum side side;
  bool is_unit;
  size_t first_site, end_site;
};

struct credited_item {
  uint32_t file, item, side;
};
typedef LIST(struct credited_item) credit_list;

/* ---- Arrays ---- */

struct stored_array {
  bool exists;
  int64_t cause, vouched_by, listed_probes;
};

static struct stored_array find_array(struct rollups *rollups, int64_t array) {
  struct stored_array stored = {0};
  for (sqlite3_stmt *row = sql_rows(rollups->database, "run_array_find", rollups->run, array);
       sql_next(rollups->database, row);)
    stored = (struct stored_array){true, sql_integer(row, 0), sql_integer(row, 1), sql_integer(row, 2)};
  return stored;
}

static void add_states(struct rollups *rollups, int64_t array, int64_t cause) {
  sql_do(rollups->database, "states_add", rollups->run, array, cause, NOTES_UNCALLED, NOTES_RAN_PLAIN,
         NOTES_COMPILE_TIME);
}

void rollups_add_array(struct rollups *rollups, const struct run_array *added) {
  struct database *database = rollups->database;
  struct stored_array stored = find_array(rollups, added->array);
  bool was_measured = stored.exists && !stored.cause;
  bool is_only_voucher = was_measured && added->process &&
                         (stored.vouched_by == added->process || stored.vouched_by == NO_PROCESS);
  bool others_measured = was_measured && !is_only_voucher;

  int64_t cause = others_measured || !added->cause ? 0 : stored.cause ? stored.cause : added->cause;
  int64_t vouched_by = !added->cause && added->may_take_back && !others_measured ? added->process : 0;
  if (others_measured && added->cause) vouched_by = stored.vouched_by;
  sql_do(database, "run_array_set", rollups->run, added->array, cause, vouched_by, added->listed_probes,
         added->root, added->seen_ns);
  sql_do(database, "run_root_add", rollups->run, added->root);

  if (!stored.exists) {
    sql_do(database, "run_files_add", rollups->run, added->array, added->root);
    sql_do(database, "unit_problems_repeat", rollups->run, added->array);
  }
  if (!stored.exists || (stored.cause && !cause)) {
    add_states(rollups, added->array, cause);
    rollups->has_new_units = true;
  }
  rollups->states_are_stale |= was_measured && cause;
  if (added->listed_probes > stored.listed_probes)
    sql_do(database, "run_probes_list", rollups->run, added->array, stored.listed_probes,
           added->listed_probes);
}

/* States only ever improve, but for the rare process that takes back its word. */
static void rebuild_states(struct rollups *rollups) {
  struct database *database = rollups->database;
  sql_do(database, "states_clear", rollups->run);
  for (sqlite3_stmt *row = sql_rows(database, "run_array_causes", rollups->run); sql_next(database, row);)
    add_states(rollups, sql_integer(row, 0), sql_integer(row, 1));
  sql_do(database, "states_cover_all", rollups->run);
}

/* ---- Doubts ---- */

void rollups_drop_doubts(struct rollups *rollups, int64_t process) {
  rollups->states_are_stale |= sql_number(rollups->database, "doubts_drop", rollups->run, process) != 0;
}

void rollups_add_doubt(struct rollups *rollups, const struct doubt *doubt) {
  sql_do(rollups->database, "doubt_add", rollups->run, doubt->process, doubt->array, doubt->first_word,
         doubt->words, doubt->cause);
  rollups->has_new_doubts = true;
}

/* ---- Words ---- */

static void load_word(struct rollups *rollups, uint32_t array, uint32_t word) {
  struct database *database = rollups->database;
  struct known_word known = {array, word, .first_site = rollups->sites.count};
  for (sqlite3_stmt *row = sql_rows(database, "array_describe", array); sql_next(database, row);) {
    known.side = (enum side)sql_integer(row, 0);
    known.is_unit = sql_integer(row, 1);
  }
  for (sqlite3_stmt *row = sql_rows(database, "word_sites", array, word); sql_next(database, row);)
    SQL_LIST_ADD(database, &rollups->sites,
                 (struct word_site){1U << sql_integer(row, 0), (uint32_t)sql_integer(row, 1),
                                    (uint32_t)sql_integer(row, 2)});
  known.end_site = rollups->sites.count;
  SQL_LIST_ADD(database, &rollups->words, known);
}

/* Valid until the next call; NULL after a failure. */
static struct known_word *know_word(struct rollups *rollups, const struct shard_word *word) {
  uint64_t key = (uint64_t)word->array << 32 | word->word;
  int64_t place = map_get(&rollups->word_index, key);
  if (!place) {
    load_word(rollups, word->array, word->word);
    place = (int64_t)rollups->words.count;
    sql_need(rollups->database, map_set(&rollups->word_index, key, place));
  }
  return rollups->database->failed ? NULL : &rollups->words.items[place - 1];
}

uint32_t rollups_new_bits(const struct rollups *rollups, int64_t array, uint32_t word) {
  int64_t place = map_get(&rollups->word_index, (uint64_t)array << 32 | word);
  return place && !rollups->database->failed ? rollups->words.items[place - 1].bits : 0;
}

static void store_run_bits(struct rollups *rollups, const struct known_word *known) {
  struct database *database = rollups->database;
  uint32_t fresh =
      known->bits & ~sql_number(database, "run_word_find", rollups->run, known->array, known->word);
  if (!fresh) return;
  sql_do(database, "run_word_add", rollups->run, known->array, known->word, fresh);
  if (!known->is_unit)
    sql_do(database, "run_probes_add_word", rollups->run, known->array, known->word, fresh);
  for (size_t i = known->first_site; i < known->end_site; i++)
    if (rollups->sites.items[i].bit & fresh)
      sql_do(database, "state_cover", rollups->run, rollups->sites.items[i].item, known->side);
}

/* ---- Tests ---- */

static int by_file_and_item(const void *left, const void *right) {
  const struct credited_item *a = left, *b = right;
  return a->file != b->file ? ORDER(a->file, b->file) : ORDER(a->item, b->item);
}

static void store_test_items(struct rollups *rollups, int64_t test, credit_list *items) {
  LIST_SORT(items, by_file_and_item);
  bit_set sides[2] = {0};
  EACH(item, items) {
    item_set_add(rollups->database, &sides[item->side != SIDE_DEVICE], item->item);
    if (item + 1 == items->items + items->count || item[1].file != item->file)
      item_sets_credit(rollups->database, rollups->run, item->file, test, sides);
  }
  items->count = 0;
}

static int by_key(const void *a, const void *b) {
  return ORDER(((const struct map_entry *)a)->key, ((const struct map_entry *)b)->key);
}

static void store_credits(struct rollups *rollups) {
  struct database *database = rollups->database;
  LIST(struct map_entry) credits = {0};
  credit_list items = {0};
  for (size_t i = 0; i < rollups->credits.capacity; i++)
    if (rollups->credits.entries[i].value) SQL_LIST_ADD(database, &credits, rollups->credits.entries[i]);
  map_free(&rollups->credits);
  LIST_SORT(&credits, by_key);
  int64_t test = 0;
  EACH(credit, &credits) {
    if (test != (int64_t)(credit->key >> 32)) store_test_items(rollups, test, &items);
    test = (int64_t)(credit->key >> 32);
    const struct known_word *known = &rollups->words.items[(uint32_t)credit->key];
    if (!known->is_unit)
      sql_do(database, "test_word_add", rollups->run, test, known->array, known->word, credit->value);
    for (size_t i = known->first_site; i < known->end_site; i++) {
      const struct word_site *site = &rollups->sites.items[i];
      if (site->bit & credit->value)
        SQL_LIST_ADD(database, &items, (struct credited_item){site->file, site->item, known->side});
    }
  }
  store_test_items(rollups, test, &items);
  free(credits.items);
  free(items.items);
}

void rollups_name_probe(struct rollups *rollups, int64_t array, int64_t probe, const char *name) {
  if (name && *name) sql_do(rollups->database, "run_probe_note_other_name", rollups->run, array, probe, name);
  sql_do(rollups->database, "run_probe_name", rollups->run, array, probe, name);
}

void rollups_add_bits(struct rollups *rollups, int64_t test, const bit_set *words) {
  EACH(word, words) {
    struct known_word *known = know_word(rollups, word);
    if (!known) return;
    known->bits |= word->bits;
    if (!test) continue;
    uint64_t key = (uint64_t)test << 32 | (uint64_t)(known - rollups->words.items);
    sql_need(rollups->database,
             map_set(&rollups->credits, key, map_get(&rollups->credits, key) | word->bits));
  }
  if (rollups->credits.count >= MOST_CREDITS_IN_MEMORY) store_credits(rollups);
}

/* ---- Vectors ---- */

static int64_t items_of_words(struct rollups *rollups, const bit_set *words) {
  bit_set items = {0};
  EACH(word, words) {
    const struct known_word *known = know_word(rollups, word);
    if (!known) break;
    for (size_t i = known->first_site; i < known->end_site; i++)
      if (rollups->sites.items[i].bit & word->bits)
        item_set_add(rollups->database, &items, rollups->sites.items[i].item);
  }
  int64_t id = item_set_id(rollups->database, &items);
  free(items.items);
  return id;
}

int64_t rollups_vector_id(struct rollups *rollups, bit_set *words) {
  struct database *database = rollups->database;
  uint64_t hash = bit_set_normalise(words); /* two of a process's units are one if only their roots differ */
  int64_t id = sql_number(database, "vector_find", hash);
  if (id) return id;
  id = sql_insert(database, "vector_add", hash, items_of_words(rollups, words));
  EACH(word, words) sql_do(database, "vector_word_add", id, word->array, word->word, word->bits);
  return id;
}

/* What one unit covers, another may have run with no probes. */
static void doubt_system_files(const struct rollups *rollups) {
  static const char cause[] =
      "some units take this for a system header, without probes; --include it in the build";
  struct database *database = rollups->database;
  for (sqlite3_stmt *row = sql_rows(database, "run_system_files", rollups->run); sql_next(database, row);)
    sql_do(database, "states_doubt_file", rollups->run, sql_integer(row, 0), sql_integer(row, 1),
           cause_id(database, cause));
}

void rollups_end(struct rollups *rollups) {
  store_credits(rollups);
  EACH(known, &rollups->words) store_run_bits(rollups, known);
  if (rollups->states_are_stale) rebuild_states(rollups);
  if (rollups->states_are_stale || rollups->has_new_doubts)
    sql_do(rollups->database, "states_doubt", rollups->run);
  if (rollups->states_are_stale || rollups->has_new_units) {
    doubt_system_files(rollups);
    if (sql_number(rollups->database, "has_unprobed_sites", rollups->run))
      sql_do(rollups->database, "states_doubt_unprobed", rollups->run, NOTES_UNCALLED, NOTES_COMPILE_TIME,
             cause_id(rollups->database, NOTES_UNPROBED_COPY));
  }
  if (sql_number(rollups->database, "has_plain_copies", rollups->run))
    sql_do(rollups->database, "states_doubt_copies", rollups->run,
           cause_id(rollups->database, NOTES_PLAIN_COPY));
  if (sql_number(rollups->database, "has_mixed_levels", rollups->run))
    sql_do(rollups->database, "states_doubt_levels", rollups->run,
           cause_id(rollups->database, "its function also ran in a unit that was built at a lower level"));
  file_versions_choose_newest(rollups->database, rollups->run);
  sql_do(rollups->database, "totals_forget", rollups->run);
  free(rollups->words.items);
  free(rollups->sites.items);
  map_free(&rollups->word_index);
}
