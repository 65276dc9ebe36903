#include "store/read/activity.h"

#include <string.h>

#include "common/span.h"
#include "model/probes.h"

typedef LIST(uint32_t) index_list;

struct loader {
  struct database *database;
  const struct coverage *coverage;
  const struct launch_filter *filter;
  struct activity *activity;
  const bool *wanted; /* for each hit, or NULL for all */
};

static struct hit_set keep_hits(const struct loader *loader, struct hit_set hits) {
  if (hits.count) hits.items = must(reallocarray(hits.items, hits.capacity = hits.count, sizeof *hits.items));
  allocations_keep(&loader->activity->owned, hits.items);
  return hits;
}

static void add_hit(const struct loader *loader, struct hit_set *hits, uint32_t hit) {
  if (!loader->wanted || loader->wanted[hit]) hit_set_add(hits, hit);
}

/* The index of the item with this id, plus 1; 0 if the run lacks it. */
static uint32_t place_of(const struct coverage *coverage, size_t id) {
  return id < coverage->item_id_bound ? coverage->place_of_item[id] : 0;
}

static void add_item_set(const struct loader *loader, int64_t set, enum side side, struct hit_set *hits) {
  if (!set) return;
  const struct coverage *coverage = loader->coverage;
  for (sqlite3_stmt *row = sql_rows(loader->database, "item_set_words", set);
       sql_next(loader->database, row);) {
    size_t first = (size_t)sql_integer(row, 0) * 32;
    for (uint32_t bits = (uint32_t)sql_integer(row, 1); bits; bits &= bits - 1) {
      size_t id = first + (size_t)__builtin_ctz(bits);
      uint32_t place = place_of(coverage, id);
      if (place) add_hit(loader, hits, (place - 1) * SIDES + side);
    }
  }
}

/* The rows are (array, word, bits). */
static void add_probes(const struct loader *loader, sqlite3_stmt *row, struct hit_set *hits) {
  const struct coverage *coverage = loader->coverage;
  while (sql_next(loader->database, row))
    for (size_t i = 0; i < coverage->arrays.count; i++) {
      const struct probe_array *array = &coverage->arrays.items[i];
      if (array->id != sql_integer(row, 0)) continue;
      const struct probe_word *word = probes_word(array, (uint32_t)sql_integer(row, 1) * 32);
      for (uint32_t bits = word ? (uint32_t)sql_integer(row, 2) : 0; bits; bits &= bits - 1)
        add_hit(loader, hits,
                (uint32_t)(probes_first_place(array, word) + __builtin_ctz(bits)) * SIDES + array->side);
    }
}

static void read_test_names(const struct loader *loader) {
  struct activity *activity = loader->activity;
  sqlite3_stmt *row =
      filter_names(loader->database, loader->coverage->run.id, FILTER_TEST, loader->filter->test);
  while (sql_next(loader->database, row))
    LIST_ADD(&activity->tests, (struct test){allocations_keep_text(&activity->owned, sql_text(row, 0)),
                                             .inexact = sql_integer(row, 1)});
}

static void read_test_hits(const struct loader *loader) {
  struct activity *activity = loader->activity;
  int64_t run = loader->coverage->run.id;
  struct hit_set *hits = must_calloc(activity->tests.count, sizeof *hits);
  for (sqlite3_stmt *row = sql_rows(loader->database, "read_test_sets", run);
       sql_next(loader->database, row);) {
    const struct test *test = activity_test(activity, sql_text(row, 0));
    for (int side = 0; test && side < SIDES; side++)
      add_item_set(loader, sql_integer(row, 1 + side), side, &hits[test - activity->tests.items]);
  }
  for (size_t i = 0; i < activity->tests.count; i++) {
    struct test *test = &activity->tests.items[i];
    if (loader->coverage->arrays.count)
      add_probes(loader, sql_rows(loader->database, "read_test_words", run, test->name), &hits[i]);
    test->covered = keep_hits(loader, hits[i]);
  }
  free(hits);
}

static void read_kernel_names(const struct loader *loader) {
  struct activity *activity = loader->activity;
  sqlite3_stmt *row =
      filter_names(loader->database, loader->coverage->run.id, FILTER_KERNEL, loader->filter->kernel);
  while (sql_next(loader->database, row))
    LIST_ADD(&activity->kernels,
             (struct kernel){.name = allocations_keep_text(&activity->owned, sql_text(row, 0))});
}

static uint32_t vector_index(const struct loader *loader, int64_t id, int64_t item_set) {
  struct activity *activity = loader->activity;
  if (!activity->vectors.count || activity->vectors.items[activity->vectors.count - 1].id != id) {
    struct hit_set hits = {0};
    add_item_set(loader, item_set, SIDE_DEVICE, &hits);
    if (loader->coverage->arrays.count)
      add_probes(loader, sql_rows(loader->database, "vector_words", id), &hits);
    LIST_ADD(&activity->vectors, (struct vector){id, keep_hits(loader, hits)});
  }
  return (uint32_t)activity->vectors.count - 1;
}

static void read_groups(const struct loader *loader) {
  struct activity *activity = loader->activity;
  const struct launch_filter *filter = loader->filter;
  int64_t run = loader->coverage->run.id;
  sqlite3_stmt *row = filter->launch
                          ? sql_rows(loader->database, "read_launch", run, filter->arch, filter->launch)
                          : sql_rows(loader->database, "read_groups", run, filter->arch);
  while (sql_next(loader->database, row)) {
    struct test *test = activity_test(activity, sql_text(row, 0));
    struct kernel *kernel = activity_kernel(activity, sql_text(row, 1));
    if (!test || !kernel) continue;
    struct launch_group group = {(uint32_t)(test - activity->tests.items),
                                 (uint32_t)(kernel - activity->kernels.items),
                                 vector_index(loader, sql_integer(row, 2), sql_integer(row, 3)),
                                 (uint64_t)sql_integer(row, 4), sql_integer(row, 5)};
    LIST_ADD(&activity->groups, group);
    test->launches += group.launches;
    kernel->launches += group.launches;
  }
  if (filter_picks_launches(filter) && !activity->groups.count)
    sql_fail(loader->database,
             "no launch of run \"%s\" passes all the filters; \"cucov launches\" lists them",
             loader->coverage->run.name);
}

/* Gives each kernel, or else each test, the union of its groups' vectors. */
static void unite_groups(const struct loader *loader, bool by_kernel) {
  struct activity *activity = loader->activity;
  size_t owners = by_kernel ? activity->kernels.count : activity->tests.count;
  index_list *vectors = must_calloc(owners, sizeof *vectors);
  for (size_t i = 0; i < activity->groups.count; i++) {
    const struct launch_group *group = &activity->groups.items[i];
    index_list *list = &vectors[by_kernel ? group->kernel : group->test];
    if (!list->count || list->items[list->count - 1] != group->vector) LIST_ADD(list, group->vector);
  }
  uint32_t *last_owner = must_calloc(hit_bound(loader->coverage), sizeof *last_owner);
  for (uint32_t owner = 0; owner < owners; owner++) {
    struct hit_set hits = {0};
    for (size_t i = 0; i < vectors[owner].count; i++) {
      EACH_HIT(hit, &activity->vectors.items[vectors[owner].items[i]].covered) {
        if (last_owner[hit] != owner + 1) hit_set_add(&hits, hit);
        last_owner[hit] = owner + 1;
      }
    }
    *(by_kernel ? &activity->kernels.items[owner].covered : &activity->tests.items[owner].covered) =
        keep_hits(loader, hits);
    free(vectors[owner].items);
  }
  free(last_owner);
  free(vectors);
}

bool activity_read(struct database *database, const struct coverage *coverage,
                   const struct launch_filter *filter, enum activity_detail detail, struct activity *activity,
                   struct error *error) {
  *activity = (struct activity){0};
  const struct loader loader = {database, coverage, filter, activity, NULL};
  bool picks_launches = filter_picks_launches(filter);
  sql_begin_reading(database);
  read_test_names(&loader);
  if (detail >= ACTIVITY_TESTS && !picks_launches) read_test_hits(&loader);
  if (detail >= ACTIVITY_LAUNCHES || picks_launches) {
    filter_names(database, coverage->run.id, FILTER_ARCH, filter->arch); /* only to refuse an unknown one */
    read_kernel_names(&loader);
    read_groups(&loader);
  }
  if (detail >= ACTIVITY_LAUNCHES) unite_groups(&loader, true);
  if (picks_launches) unite_groups(&loader, false);
  return sql_end(database, error);
}

bool activity_read_tests(struct database *database, const struct coverage *coverage, const bool *wanted,
                         struct activity *activity, struct error *error) {
  *activity = (struct activity){0};
  const struct loader loader = {database, coverage, &(struct launch_filter){0}, activity, wanted};
  sql_begin_reading(database);
  read_test_names(&loader);
  read_test_hits(&loader);
  return sql_end(database, error);
}

bool coverage_keep_arch(struct database *database, struct coverage *coverage, const char *arch,
                        struct error *error) {
  const char *cause = allocations_keep(&coverage->owned, must_printf("it was not built for %s", arch));
  for (sqlite3_stmt *row = sql_rows(database, "read_items_of_other_archs", coverage->run.id, arch);
       sql_next(database, row);) {
    size_t id = (size_t)sql_integer(row, 0);
    uint32_t place = place_of(coverage, id);
    if (place)
      coverage->items.items[place - 1].on[SIDE_DEVICE] = (struct result){STATE_UNMEASURED, .cause = cause};
  }
  return sql_ok(database, error);
}

static void read_relations(struct database *database, int64_t run, struct activity *activity) {
  for (sqlite3_stmt *row = sql_rows(database, "read_nestings", run); sql_next(database, row);) {
    struct nesting nesting = {activity_test(activity, sql_text(row, 0)),
                              activity_test(activity, sql_text(row, 1))};
    if (nesting.around && nesting.test) LIST_ADD(&activity->nestings, nesting);
  }
  for (sqlite3_stmt *row = sql_rows(database, "read_turns", run); sql_next(database, row);) {
    struct turn turn = {sql_integer(row, 0), activity_test(activity, sql_text(row, 1)),
                        activity_test(activity, sql_text(row, 2)), (uint32_t)sql_integer(row, 3)};
    if (turn.test) LIST_ADD(&activity->turns, turn);
  }
  for (sqlite3_stmt *row = sql_rows(database, "read_ctest_names", run); sql_next(database, row);) {
    struct test *test = activity_test(activity, sql_text(row, 0));
    if (test) test->is_ctests = true;
  }
}

/* A NUL follows the copy. */
static struct span keep_blob(struct activity *activity, sqlite3_stmt *row) {
  const char *bytes = sql_text(row, 0);
  size_t size = (size_t)sqlite3_column_bytes(row, 0);
  return (struct span){allocations_keep(&activity->owned, memcpy(must_calloc(size + 1, 1), bytes, size)),
                       size};
}

static struct program read_program(struct database *database, int64_t id, struct activity *activity) {
  struct program program = {0};
  for (sqlite3_stmt *row = sql_rows(database, "read_program", id); sql_next(database, row);) {
    struct span parts = keep_blob(activity, row);
    for (const char *part = parts.bytes; part < span_end(parts); part += strlen(part) + 1)
      if (*part) LIST_ADD(&program.parts, part);
  }
  return program;
}

static void read_programs(struct database *database, int64_t run, struct activity *activity) {
  struct programs *programs = &activity->programs;
  int64_t id = 0;
  for (sqlite3_stmt *row = sql_rows(database, "read_test_programs", run); sql_next(database, row);) {
    if (!programs->list.count || id != sql_integer(row, 0))
      LIST_ADD(&programs->list, read_program(database, id = sql_integer(row, 0), activity));
    struct program *program = &programs->list.items[programs->list.count - 1];
    const struct test *test = activity_test(activity, sql_text(row, 2));
    if (test) LIST_ADD(&program->tests, (size_t)(test - activity->tests.items));
    program->ran_in_no_test |= !sql_integer(row, 1);
  }
  for (sqlite3_stmt *row = sql_rows(database, "read_unit_notes", run); sql_next(database, row);) {
    struct span blob = keep_blob(activity, row);
    struct notes unit;
    struct error ignored;
    if (!notes_decode_calls(&(struct notes_blob){blob.bytes, .size = blob.size}, &unit, &ignored))
      unit = (struct notes){.source = ""};
    LIST_ADD(&programs->units, unit);
  }
}

bool activity_read_for_choice(struct database *database, const struct coverage *coverage,
                              struct activity *activity, struct error *error) {
  int64_t run = coverage->run.id;
  sql_begin_reading(database);
  read_relations(database, run, activity);
  read_programs(database, run, activity);
  for (sqlite3_stmt *row = sql_rows(database, "read_probed_sources", run); sql_next(database, row);)
    LIST_ADD(&activity->probed_sources, allocations_keep_text(&activity->owned, sql_text(row, 0)));
  for (sqlite3_stmt *row = sql_rows(database, "read_partly_measured", run); sql_next(database, row);) {
    uint32_t place = place_of(coverage, (size_t)sql_integer(row, 0));
    if (place) LIST_ADD(&activity->partly_measured, &coverage->items.items[place - 1]);
  }
  return sql_end(database, error);
}
