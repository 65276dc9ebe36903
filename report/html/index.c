#include "report/html/index.h"

#include <stdlib.h>

#include "report/base/json_values.h"
#include "report/diff/formats.h"

enum { MOST_CHANGES_OF_A_KIND = 1000 };

static int most_launches_first(const void *left, const void *right) {
  const struct launch_group *a = left, *b = right;
  const int64_t keys[] = {(int64_t)b->launches - (int64_t)a->launches, (int64_t)a->test - b->test,
                          (int64_t)a->kernel - b->kernel, (int64_t)a->vector - b->vector};
  for (size_t i = 0; i < LENGTH(keys); i++)
    if (keys[i]) return keys[i] < 0 ? -1 : 1;
  return 0;
}

struct html_sets html_sets_of(const struct activity *activity) {
  struct html_sets page = {0};
  for (size_t i = 0; i < activity->tests.count; i++) LIST_ADD(&page.sets, activity->tests.items[i].covered);
  for (size_t i = 0; i < activity->kernels.count; i++)
    LIST_ADD(&page.sets, activity->kernels.items[i].covered);
  for (size_t i = 0; i < activity->groups.count; i++) LIST_ADD(&page.groups, activity->groups.items[i]);
  if (page.groups.count)
    qsort(page.groups.items, page.groups.count, sizeof *page.groups.items, most_launches_first);
  if (page.groups.count > HTML_MOST_GROUPS) page.groups.count = HTML_MOST_GROUPS;

  uint32_t *set_of_vector =
      must_calloc(activity->vectors.count, sizeof *set_of_vector); /* set 0 is a test's */
  for (size_t i = 0; i < page.groups.count; i++) {
    uint32_t *vector = &page.groups.items[i].vector;
    if (!set_of_vector[*vector]) {
      set_of_vector[*vector] = (uint32_t)page.sets.count;
      LIST_ADD(&page.sets, activity->vectors.items[*vector].covered);
    }
    *vector = set_of_vector[*vector];
  }
  free(set_of_vector);
  return page;
}

void html_sets_free(struct html_sets *sets) {
  free(sets->sets.items);
  free(sets->groups.items);
  *sets = (struct html_sets){0};
}

/* For each hit, whether it is of a line that the report shows. Dense, since every test's hits look here. */
static bool *line_hits(const struct coverage *coverage) {
  bool *is_line = must_calloc(coverage->items.count * SIDES, sizeof *is_line);
  for (size_t hit = 0; hit < coverage->items.count * SIDES; hit++) {
    const struct item *item = &coverage->items.items[hit / SIDES];
    is_line[hit] = item->kind == ITEM_LINE && item->on[hit % SIDES].state == STATE_COVERED;
  }
  return is_line;
}

static json_t *json_of_owner(const char *name, uint64_t launches, struct hit_set set, const bool *is_line) {
  json_int_t lines[SIDES] = {0};
  for (size_t i = 0; i < set.count; i++) lines[set.hits[i] % SIDES] += is_line[set.hits[i]];
  return json_pack("{so sI sI sI}", "name", json_of_text(name), "launches", (json_int_t)launches, "device",
                   lines[SIDE_DEVICE], "host", lines[SIDE_HOST]);
}

static void add_owners(json_t *data, const struct html_input *input) {
  const struct activity *activity = input->activity;
  bool *is_line = line_hits(input->report->coverage);
  json_t *tests = json_array(), *kernels = json_array();
  for (size_t i = 0; i < activity->tests.count; i++) {
    const struct test *test = &activity->tests.items[i];
    json_t *owner = json_of_owner(test->name, test->launches, test->covered, is_line);
    if (test->inexact) json_object_set_new(owner, "inexact", json_true());
    json_array_append_new(tests, owner);
  }
  for (size_t i = 0; i < activity->kernels.count; i++) {
    const struct kernel *kernel = &activity->kernels.items[i];
    json_array_append_new(kernels, json_of_owner(kernel->name, kernel->launches, kernel->covered, is_line));
  }
  json_object_set_new(data, "tests", tests);
  json_object_set_new(data, "kernels", kernels);
  free(is_line);
}

/* Five numbers for each: test, kernel, set, launches, and one launch's id. */
static json_t *json_of_groups(const struct html_sets *sets) {
  struct buffer numbers = {0};
  for (size_t i = 0; i < sets->groups.count; i++) {
    const struct launch_group *group = &sets->groups.items[i];
    buffer_printf(&numbers, "%s%u %u %u %llu %lld", i ? "," : "", group->test, group->kernel, group->vector,
                  (unsigned long long)group->launches, (long long)group->example);
  }
  json_t *text = json_of_text(must(numbers.failed ? NULL : (char *)buffer_text(&numbers)));
  buffer_free(&numbers);
  return text;
}

static json_t *json_of_files(const struct coverage *coverage) {
  json_t *files = json_array();
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    if (!items_are_present(file->items)) continue;
    struct totals totals = totals_of(file->items);
    json_array_append_new(
        files, json_pack("{sI so so so}", "id", (json_int_t)i, "path", json_of_text(file->path), "source",
                         json_of_source_status(file), "totals", json_of_totals(&totals)));
  }
  return files;
}

static json_t *json_of_history(const struct history *history) {
  json_t *points = json_array();
  for (size_t i = history->points.count; i--;) {
    const struct history_point *point = &history->points.items[i];
    json_t *object = json_pack("{so so}", "name", json_of_text(point->name), "started_at",
                               json_of_text(point->started_at));
    for (int side = 0; side < SIDE_VIEWS; side++)
      json_object_set_new(object, side_view_name(side),
                          json_pack("{sI sI}", "covered", (json_int_t)point->lines[side].covered, "missed",
                                    (json_int_t)point->lines[side].missed));
    json_array_append_new(points, object);
  }
  return json_pack("{so sb}", "points", points, "capped", history->capped);
}

json_t *html_index_data(const struct html_input *input, const struct html_sets *sets) {
  const struct coverage *coverage = input->report->coverage;
  struct totals totals = totals_of_coverage(coverage);
  json_t *data = json_pack("{so so so so so so so so so sI so so}", "run", json_of_run(&coverage->run),
                           "only", json_of_text(input->report->narrowing), "totals", json_of_totals(&totals),
                           "files", json_of_files(coverage), "arrays", json_of_arrays(coverage), "unmeasured",
                           json_of_causes(coverage), "problems", json_of_problems(coverage), "history",
                           json_of_history(input->history), "groups", json_of_groups(sets), "all_groups",
                           (json_int_t)input->activity->groups.count, "diff",
                           input->diff ? json_of_diff(input->diff, MOST_CHANGES_OF_A_KIND) : json_null(),
                           "no_diff", json_of_text(input->no_diff));
  add_owners(data, input);
  return data;
}
