#include "report/html/index.h"

#include "common/scoped.h"
#include "model/kernels.h"
#include "report/base/json_values.h"
#include "report/diff/formats.h"

enum { MOST_CHANGES_OF_A_KIND = 1000, MOST_PROBES_OF_AN_ARRAY = 10000 };

static int most_launches_first(const void *left, const void *right) {
  const struct launch_group *a = left, *b = right;
  if (a->launches != b->launches) return ORDER(b->launches, a->launches);
  if (a->test != b->test) return ORDER(a->test, b->test);
  return a->kernel != b->kernel ? ORDER(a->kernel, b->kernel) : ORDER(a->vector, b->vector);
}

struct html_sets html_sets_of(const struct activity *activity) {
  struct html_sets page = {0};
  EACH(test, &activity->tests) LIST_ADD(&page.sets, test->covered);
  EACH(kernel, &activity->kernels) LIST_ADD(&page.sets, kernel->covered);
  EACH(group, &activity->groups) LIST_ADD(&page.groups, *group);
  LIST_SORT(&page.groups, most_launches_first);
  if (page.groups.count > HTML_MOST_GROUPS) page.groups.count = HTML_MOST_GROUPS;

  SCOPED_FREE uint32_t *set_of_vector = must_calloc(activity->vectors.count, sizeof *set_of_vector);
  EACH(group, &page.groups) {
    if (!set_of_vector[group->vector]) { /* set 0 is a test's */
      set_of_vector[group->vector] = (uint32_t)page.sets.count;
      LIST_ADD(&page.sets, activity->vectors.items[group->vector].covered);
    }
    group->vector = set_of_vector[group->vector];
  }
  return page;
}

void html_sets_free(struct html_sets *sets) {
  free(sets->sets.items);
  free(sets->groups.items);
}

/* For each hit, whether it is of a line that the report shows. Dense, since every test's hits look here. */
static bool *line_hits(const struct coverage *coverage) {
  bool *is_line = must_calloc(hit_bound(coverage), sizeof *is_line);
  for (size_t hit = 0; hit < coverage->items.count * SIDES; hit++) {
    const struct item *item = &coverage->items.items[hit / SIDES];
    is_line[hit] = item->kind == ITEM_LINE && item->on[hit % SIDES].state == STATE_COVERED;
  }
  return is_line;
}

static json_t *json_of_owner(const char *name, uint64_t launches, struct hit_set set, const bool *is_line) {
  json_int_t lines[SIDES] = {0};
  EACH_HIT(hit, &set) lines[hit % SIDES] += is_line[hit];
  return json_pack("{so sI sI sI}", "name", json_of_text(name), "launches", (json_int_t)launches, "device",
                   lines[SIDE_DEVICE], "host", lines[SIDE_HOST]);
}

/* What the page shows first, beside each full text of the data. Where they are the same it has null. */
static json_t *json_of_shown(char *shown, const char *full) {
  json_t *value = json_of_text(strcmp(shown, full) ? shown : NULL);
  free(shown);
  return value;
}

static json_t *json_of_short_instantiations(const struct coverage *coverage, struct detail detail) {
  json_t *lists = json_array();
  template_list templates = templates_of(coverage);
  EACH(template, &templates) {
    json_t *names = json_array();
    EACH(kernel, template)
      json_array_append_new(names, json_of_shown(detail_kernel(detail, kernel->name), kernel->name));
    json_array_append_new(lists, names);
  }
  free(templates.items);
  return lists;
}

static json_t *json_of_short_names(const struct html_input *input) {
  const struct coverage *coverage = input->report->coverage;
  struct detail detail = input->report->detail;
  json_t *kernels = json_array(), *plain = json_array(), *problems = json_array();
  EACH(kernel, &input->activity->kernels)
    json_array_append_new(kernels, json_of_shown(detail_kernel(detail, kernel->name), kernel->name));
  EACH(name, &coverage->plain_kernels)
    json_array_append_new(plain, json_of_shown(detail_kernel(detail, *name), *name));
  EACH(problem, &coverage->problems)
    json_array_append_new(problems, json_of_shown(detail_problem(detail, problem), problem->message));
  return json_pack("{so so so so}", "kernels", kernels, "kernels_without_probes", plain, "problems", problems,
                   "templates", json_of_short_instantiations(coverage, detail));
}

static void add_owners(json_t *data, const struct html_input *input) {
  const struct activity *activity = input->activity;
  SCOPED_FREE bool *is_line = line_hits(input->report->coverage);
  json_t *tests = json_array(), *kernels = json_array();
  EACH(test, &activity->tests) {
    json_t *owner = json_of_owner(test->name, test->launches, test->covered, is_line);
    if (test->inexact) json_object_set_new(owner, "inexact", json_true());
    json_array_append_new(tests, owner);
  }
  EACH(kernel, &activity->kernels)
    json_array_append_new(kernels, json_of_owner(kernel->name, kernel->launches, kernel->covered, is_line));
  json_object_set_new(data, "tests", tests);
  json_object_set_new(data, "kernels", kernels);
}

/* Five numbers for each: test, kernel, set, launches, and one launch's id. */
static json_t *json_of_groups(const struct html_sets *sets) {
  SCOPED(buffer_free) struct buffer numbers = {0};
  EACH(group, &sets->groups)
    buffer_printf(&numbers, "%s%u %u %u %llu %lld", numbers.size ? "," : "", group->test, group->kernel,
                  group->vector, (unsigned long long)group->launches, (long long)group->example);
  return json_string(must_text(&numbers));
}

static json_t *json_of_files(const struct coverage *coverage) {
  json_t *files = json_array();
  EACH(file, &coverage->files) {
    if (!items_are_present(file->items)) continue;
    json_t *object = json_of_file(file);
    json_object_set_new(object, "id", json_integer(file - coverage->files.items));
    json_array_append_new(files, object);
  }
  return files;
}

static json_t *json_of_arrays(const struct coverage *coverage) {
  json_t *arrays = json_array();
  EACH(array, &coverage->arrays) {
    if (!probes_are_present(array)) continue;
    json_t *object = json_of_array(array), *probes = json_array();
    EACH_PROBE(probe, array) {
      if (json_array_size(probes) == MOST_PROBES_OF_AN_ARRAY) break;
      json_array_append_new(probes, json_of_probe(&probe));
    }
    json_object_set_new(object, "probes", probes);
    json_object_set_new(object, "tally", json_of_tally(probes_tally(array)));
    json_array_append_new(arrays, object);
  }
  return arrays;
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
  json_t *data = json_pack("{so so so sI so so}", "only", json_of_text(input->report->narrowing), "history",
                           json_of_history(input->history), "groups", json_of_groups(sets), "all_groups",
                           (json_int_t)input->activity->groups.count, "diff",
                           input->diff ? json_of_diff(input->diff, MOST_CHANGES_OF_A_KIND) : json_null(),
                           "no_diff", json_of_text(input->no_diff));
  json_object_update_new(data, json_of_coverage(coverage, json_of_files(coverage)));
  json_object_set_new(data, "arrays", json_of_arrays(coverage));
  json_object_set_new(data, "short", json_of_short_names(input));
  add_owners(data, input);
  return data;
}
