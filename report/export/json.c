/* docs/reports.md describes this format. */
#include "report/base/json_values.h"
#include "report/base/report.h"

static json_t *json_of_item(const struct item *item) {
  json_t *object = json_pack("{sI}", "line", (json_int_t)item->line);
  if (item->kind == ITEM_FUNCTION) {
    json_object_set_new(object, "last_line", json_integer(item->last_line));
    json_object_set_new(object, "name", json_of_text(item->text));
  } else if (item_is_outcome(item)) {
    json_object_set_new(object, kind_name(item->kind, 1), json_integer(item->number));
    json_object_set_new(object, "decision", json_integer(item->position));
    json_object_set_new(object, "label", json_of_text(item->text));
  }
  json_object_set_new(object, "state", json_string(state_name(item_state(item, SIDE_EITHER))));
  for (enum side side = SIDE_DEVICE; side <= SIDE_HOST; side++) {
    struct result result = item->on[side];
    const char *cause = result_cause(result);
    if (result.state != STATE_ABSENT)
      json_object_set_new(object, side_name(side), json_string(state_name(result.state)));
    if (cause)
      json_object_set_new(object, side == SIDE_HOST ? "host_cause" : "device_cause", json_of_text(cause));
  }
  return object;
}

static json_t *json_of_file(const struct covered_file *file) {
  struct totals totals = totals_of(file->items);
  json_t *object = json_pack("{so so so}", "path", json_of_text(file->path), "source",
                             json_of_source_status(file), "totals", json_of_totals(&totals));
  for (enum item_kind kind = ITEM_LINE; kind <= ITEM_CONDITION; kind++) {
    json_t *list = json_array();
    FOR_ITEMS(item, file->items) {
      if (item->kind == kind && item_state(item, SIDE_EITHER) != STATE_ABSENT)
        json_array_append_new(list, json_of_item(item));
    }
    json_object_set_new(object, kind_name(kind, 0), list);
  }
  return object;
}

void report_json(const struct report *report, FILE *out) {
  const struct coverage *coverage = report->coverage;
  struct totals totals = totals_of_coverage(coverage);
  json_t *files = json_array();
  for (size_t i = 0; i < coverage->files.count; i++)
    if (items_are_present(coverage->files.items[i].items))
      json_array_append_new(files, json_of_file(&coverage->files.items[i]));
  json_write(json_pack("{ss si so so so so so so so}", "format", "cucov-report", "version",
                       JSON_FORMAT_VERSION, "run", json_of_run(&coverage->run), "only",
                       json_of_text(*report->narrowing ? report->narrowing : NULL), "totals",
                       json_of_totals(&totals), "files", files, "arrays", json_of_arrays(coverage),
                       "unmeasured", json_of_causes(coverage), "problems", json_of_problems(coverage)),
             JSON_COMPACT, out);
}
