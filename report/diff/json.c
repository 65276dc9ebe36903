/* docs/reports.md describes this format. */
#include "model/mcdc.h"
#include "report/base/json_values.h"
#include "report/diff/formats.h"

static const char *const change_names[] = {"missed", "unmeasured", "new_missed", "gained"};

static json_t *json_of_change(const struct change *change) {
  json_t *object = json_pack("{ss ss ss so sI}", "change", change_names[change->kind], "kind",
                             kind_key(change->item->kind, 1), "side", side_view_name(change->side), "path",
                             json_of_text(change->path), "line", (json_int_t)change->line);
  const struct item *item = change->item;
  if (item->kind == ITEM_MCDC)
    json_object_update_new(
        object, json_pack("{sI sI ss so}", "decision", (json_int_t)item->number, "condition",
                          (json_int_t)mcdc_operand(item), "name", mcdc_value(item) ? "true" : "false",
                          "assignment", json_of_text(item->text)));
  else if (*item->text)
    json_object_set_new(object, "name", json_of_text(item->text));
  if (item_is_outcome(item) && item->kind != ITEM_MCDC)
    json_object_set_new(object, "decision", json_integer(item->position));
  if (change->base_item) {
    json_object_set_new(object, "base_path", json_of_text(change->base_path));
    json_object_set_new(object, "base_line", json_integer(change->base_item->line));
  }
  if (change->cause) json_object_set_new(object, "cause", json_of_text(change->cause));
  if (!change_is_loss(change)) return object;
  json_t *tests = json_array();
  EACH(test, &change->tests.first)
    json_array_append_new(
        tests, json_pack("{so sb}", "name", json_of_text((*test)->name), "still_runs", (*test)->still_runs));
  json_object_set_new(object, "tests", tests);
  size_t more = change->tests.count - change->tests.first.count;
  if (more) json_object_set_new(object, "more_tests", json_integer((json_int_t)more));
  return object;
}

static json_t *json_of_compared_run(const struct coverage *coverage) {
  json_t *run = json_of_run(&coverage->run);
  json_object_set_new(run, "totals", json_of_totals(coverage_items(coverage)));
  json_object_set_new(run, "problems", json_of_problems(coverage));
  return run;
}

static json_t *json_of_paths(const word_list *paths) {
  json_t *list = json_array();
  EACH(path, paths) json_array_append_new(list, json_of_text(*path));
  return list;
}

json_t *json_of_diff(const struct diff *diff, size_t most) {
  json_t *changes = json_array(), *counts = json_object(), *renames = json_array();
  size_t listed[CHANGE_KINDS] = {0};
  EACH(change, &diff->changes)
    if (listed[change->kind]++ < most) json_array_append_new(changes, json_of_change(change));
  for (int kind = 0; kind < CHANGE_KINDS; kind++)
    json_object_set_new(counts, change_names[kind], json_of_counts(diff->counts[kind]));
  EACH(rename, &diff->renames)
    json_array_append_new(
        renames, json_pack("{so so}", "from", json_of_text(rename->from), "to", json_of_text(rename->to)));
  return json_pack("{ss si so so sb so so so so so so so so}", "format", "cucov-diff", "version",
                   JSON_FORMAT_VERSION, "base", json_of_compared_run(diff->base), "new",
                   json_of_compared_run(diff->new), "lost", diff_has_losses(diff), "counts", counts,
                   "left_out", json_of_counts(diff->left_out), "changes", changes, "renamed", renames,
                   "deleted", json_of_paths(&diff->deleted), "uncompared", json_of_paths(&diff->uncompared),
                   "vanished", json_of_paths(&diff->vanished), "gone_kernels",
                   json_of_paths(&diff->gone_kernels));
}

void diff_write_json(const struct diff *diff, FILE *out) {
  json_write_up_to_list(json_of_diff(diff, 0), "changes", out);
  EACH(change, &diff->changes) json_write_element(json_of_change(change), change == diff->changes.items, out);
  fputs("]}\n", out);
}
