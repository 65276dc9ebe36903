#include "store/write/rollups.h"

#include "common/hash.h"
#include "store/db/file_versions.h"
#include "store/write/item_sets.h"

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
  size_t first_site, site_count;
};

struct credited_item {
  uint32_t file, item, side;
};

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

  if (!stored.exists) {
    sql_do(database, "run_files_add", rollups->run, added->array, added->root);
    sql_do(database, "unit_problems_repeat", rollups->run, added->array);
  }
  if (!stored.exists || (stored.cause && !cause))
    sql_do(database, "states_add", rollups->run, added->array, cause);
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
    sql_do(database, "states_add", rollups->run, sql_integer(row, 0), sql_integer(row, 1));
  sql_do(database, "states_cover_all", rollups->run);
}

/* ---- Words ---- */

static void load_word(struct rollups *rollups, uint32_t array, uint32_t word) {
  struct database *database = rollups->database;
  struct known_word known = {array, word, .first_site = ROW_COUNT(struct word_site, &rollups->sites)};
  for (sqlite3_stmt *row = sql_rows(database, "array_describe", array); sql_next(database, row);) {
    known.side = (enum side)sql_integer(row, 0);
    known.is_unit = sql_integer(row, 1);
  }
  for (sqlite3_stmt *row = sql_rows(database, "word_sites", array, word); sql_next(database, row);)
    ROW_ADD(database, &rollups->sites, struct word_site, 1U << sql_integer(row, 0),
            (uint32_t)sql_integer(row, 1), (uint32_t)sql_integer(row, 2));
  known.site_count = ROW_COUNT(struct word_site, &rollups->sites) - known.first_site;
  rows_add(database, &rollups->words, &known, sizeof known);
}

/* Valid until the next call; NULL after a failure. */
static struct known_word *know_word(struct rollups *rollups, const struct shard_word *word) {
  uint64_t key = (uint64_t)word->array << 32 | word->word;
  int64_t place = map_get(&rollups->word_index, key);
  if (!place) {
    load_word(rollups, word->array, word->word);
    place = (int64_t)ROW_COUNT(struct known_word, &rollups->words);
    sql_need(rollups->database, map_set(&rollups->word_index, key, place));
  }
  return rollups->database->failed ? NULL : &ROWS(struct known_word, &rollups->words)[place - 1];
}

static const struct word_site *site_of(const struct rollups *rollups, const struct known_word *known,
                                       size_t i) {
  return &ROWS(const struct word_site, &rollups->sites)[known->first_site + i];
}

static void store_run_bits(struct rollups *rollups, const struct known_word *known) {
  struct database *database = rollups->database;
  uint32_t fresh =
      known->bits & ~sql_number(database, "run_word_find", rollups->run, known->array, known->word);
  if (!fresh) return;
  sql_do(database, "run_word_add", rollups->run, known->array, known->word, fresh);
  if (!known->is_unit)
    sql_do(database, "run_probes_add_word", rollups->run, known->array, known->word, fresh);
  for (size_t i = 0; i < known->site_count; i++)
    if (site_of(rollups, known, i)->bit & fresh)
      sql_do(database, "state_cover", rollups->run, site_of(rollups, known, i)->item, known->side);
}

/* ---- Tests ---- */

static int by_file_and_item(const void *left, const void *right) {
  const struct credited_item *a = left;
  const struct credited_item *b = right;
  return a->file != b->file ? ORDER(a->file, b->file) : ORDER(a->item, b->item);
}

static void store_test_items(struct rollups *rollups, int64_t test, struct buffer *list) {
  ROWS_SORT(struct credited_item, list, by_file_and_item);
  const struct credited_item *items = ROWS(struct credited_item, list);
  size_t count = ROW_COUNT(struct credited_item, list);
  struct buffer sides[2] = {0};
  for (size_t i = 0; i < count; i++) {
    item_set_add(rollups->database, &sides[items[i].side != SIDE_DEVICE], items[i].item);
    if (i + 1 == count || items[i + 1].file != items[i].file)
      item_sets_credit(rollups->database, rollups->run, items[i].file, test, sides);
  }
  for (int side = 0; side < 2; side++) buffer_free(&sides[side]);
  buffer_truncate(list, 0);
}

static int by_key(const void *a, const void *b) {
  return ORDER(((const struct map_entry *)a)->key, ((const struct map_entry *)b)->key);
}

static void store_credits(struct rollups *rollups) {
  struct database *database = rollups->database;
  struct buffer sorted = {0};
  struct buffer items = {0};
  for (size_t i = 0; i < rollups->credits.capacity; i++)
    if (rollups->credits.entries[i].value)
      rows_add(database, &sorted, &rollups->credits.entries[i], sizeof(struct map_entry));
  map_free(&rollups->credits);
  ROWS_SORT(struct map_entry, &sorted, by_key);
  const struct map_entry *credits = ROWS(struct map_entry, &sorted);
  size_t count = ROW_COUNT(struct map_entry, &sorted);
  for (size_t i = 0; i < count; i++) {
    int64_t test = (int64_t)(credits[i].key >> 32);
    const struct known_word *known = &ROWS(struct known_word, &rollups->words)[(uint32_t)credits[i].key];
    if (!known->is_unit)
      sql_do(database, "test_word_add", rollups->run, test, known->array, known->word, credits[i].value);
    for (size_t n = 0; n < known->site_count; n++) {
      const struct word_site *site = site_of(rollups, known, n);
      if (site->bit & credits[i].value)
        ROW_ADD(database, &items, struct credited_item, site->file, site->item, known->side);
    }
    if (i + 1 == count || credits[i + 1].key >> 32 != credits[i].key >> 32)
      store_test_items(rollups, test, &items);
  }
  buffer_free(&sorted);
  buffer_free(&items);
}

void rollups_name_probe(struct rollups *rollups, int64_t array, int64_t probe, const char *name) {
  if (name && *name) sql_do(rollups->database, "run_probe_note_other_name", rollups->run, array, probe, name);
  sql_do(rollups->database, "run_probe_name", rollups->run, array, probe, name);
}

void rollups_add_bits(struct rollups *rollups, int64_t test, const struct shard_word *words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    struct known_word *known = know_word(rollups, &words[i]);
    if (!known) return;
    known->bits |= words[i].bits;
    if (!test) continue;
    uint64_t key = (uint64_t)test << 32 | (uint64_t)(known - ROWS(struct known_word, &rollups->words));
    sql_need(rollups->database,
             map_set(&rollups->credits, key, map_get(&rollups->credits, key) | words[i].bits));
  }
  if (rollups->credits.count >= MOST_CREDITS_IN_MEMORY) store_credits(rollups);
}

/* ---- Vectors ---- */

static int by_array_and_word(const void *left, const void *right) {
  const struct shard_word *a = left;
  const struct shard_word *b = right;
  return a->array != b->array ? ORDER(a->array, b->array) : ORDER(a->word, b->word);
}

/* Two of a process's units are one here if they differ only in their root. */
static void normalise_words(struct buffer *list) {
  ROWS_SORT(struct shard_word, list, by_array_and_word);
  struct shard_word *words = ROWS(struct shard_word, list);
  size_t kept = 0;
  for (size_t i = 0; i < ROW_COUNT(struct shard_word, list); i++) {
    if (kept && !by_array_and_word(&words[kept - 1], &words[i]))
      words[kept - 1].bits |= words[i].bits;
    else if (words[i].bits)
      words[kept++] = words[i];
  }
  buffer_truncate(list, kept * sizeof *words);
}

static int64_t items_of_words(struct rollups *rollups, const struct shard_word *words, size_t count) {
  struct buffer set = {0};
  for (size_t i = 0; i < count; i++) {
    const struct known_word *known = know_word(rollups, &words[i]);
    for (size_t n = 0; known && n < known->site_count; n++)
      if (site_of(rollups, known, n)->bit & words[i].bits)
        item_set_add(rollups->database, &set, site_of(rollups, known, n)->item);
  }
  int64_t id = item_set_id(rollups->database, &set);
  buffer_free(&set);
  return id;
}

int64_t rollups_vector_id(struct rollups *rollups, struct buffer *list) {
  struct database *database = rollups->database;
  normalise_words(list);
  uint64_t hash = hash_bytes(list->data, list->size);
  int64_t id = sql_number(database, "vector_find", hash);
  if (id) return id;
  const struct shard_word *words = ROWS(struct shard_word, list);
  size_t count = ROW_COUNT(struct shard_word, list);
  sql_do(database, "vector_add", hash, items_of_words(rollups, words, count));
  id = sqlite3_last_insert_rowid(database->connection);
  for (size_t i = 0; i < count; i++)
    sql_do(database, "vector_word_add", id, words[i].array, words[i].word, words[i].bits);
  return id;
}

void rollups_end(struct rollups *rollups) {
  store_credits(rollups);
  for (size_t i = 0; i < ROW_COUNT(struct known_word, &rollups->words); i++)
    store_run_bits(rollups, &ROWS(struct known_word, &rollups->words)[i]);
  if (rollups->states_are_stale) rebuild_states(rollups);
  file_versions_choose_newest(rollups->database, rollups->run);
  sql_do(rollups->database, "totals_forget", rollups->run);
  buffer_free(&rollups->words);
  buffer_free(&rollups->sites);
  map_free(&rollups->word_index);
}
