/* docs/reports.md describes this format. */
#include "common/scoped.h"
#include "report/base/json_values.h"
#include "report/base/operands.h"
#include "report/base/report.h"

static json_t *with_results(json_t *object, const struct item *item,
                            struct result (*result_of)(const struct item *, int side)) {
  json_object_set_new(object, "state", json_string(state_name(result_of(item, SIDE_EITHER).state)));
  for (enum side side = SIDE_DEVICE; side <= SIDE_HOST; side++) {
    struct result result = result_of(item, (int)side);
    const char *cause = result_cause(result);
    if (result.state != STATE_ABSENT)
      json_object_set_new(object, side_name(side), json_string(state_name(result.state)));
    if (cause)
      json_object_set_new(object, side == SIDE_HOST ? "host_cause" : "device_cause", json_of_text(cause));
  }
  return object;
}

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
  return with_results(object, item, item_result);
}

static json_t *json_of_operand(const struct covered_file *file, const struct item *item) {
  SCOPED_FREE char *source = operand_source(file, item);
  json_t *object =
      json_pack("{sI sI sI so}", "line", (json_int_t)item->line, "decision", (json_int_t)item->number,
                "condition", (json_int_t)mcdc_operand(item), "text", json_of_text(source));
  for (const struct item *value = item; value < item + 2; value++)
    json_object_set_new(
        object, mcdc_value(value) ? "true" : "false",
        with_results(json_pack("{so}", "assignment", json_of_text(value->text)), value, item_result));
  return with_results(object, item, mcdc_operand_result);
}

static json_t *json_of_operands(const struct covered_file *file) {
  json_t *list = json_array();
  for (struct items rest = file->items, decision; mcdc_next_decision(&rest, &decision);)
    FOR_ITEMS(item, decision)
      if (mcdc_value(item)) json_array_append_new(list, json_of_operand(file, item));
  return list;
}

static json_t *json_of_file_and_items(const struct covered_file *file) {
  json_t *object = json_of_file(file);
  for (enum item_kind kind = ITEM_LINE; kind <= ITEM_CONDITION; kind++) {
    json_t *list = json_array();
    FOR_ITEMS(item, file->items)
      if (item->kind == kind && item_state(item, SIDE_EITHER) != STATE_ABSENT)
        json_array_append_new(list, json_of_item(item));
    json_object_set_new(object, kind_name(kind, 0), list);
  }
  json_object_set_new(object, kind_key(ITEM_MCDC, 0), json_of_operands(file));
  return object;
}

static void write_array(const struct probe_array *array, FILE *out) {
  size_t written = 0;
  json_write_up_to_list(json_of_array(array), "probes", out);
  EACH_PROBE(probe, array) json_write_element(json_of_probe(&probe), !written++, out);
  fputs("]}", out);
}

void report_json(const struct report *report, FILE *out) {
  json_t *files = json_array();
  EACH(file, &report->coverage->files)
    if (items_are_present(file->items)) json_array_append_new(files, json_of_file_and_items(file));
  json_t *document = json_pack("{ss si so}", "format", "cucov-report", "version", JSON_FORMAT_VERSION, "only",
                               json_of_text(*report->narrowing ? report->narrowing : NULL));
  json_object_update_new(document, json_of_coverage(report->coverage, files));
  json_write_up_to_list(document, "arrays", out);
  size_t written = 0;
  EACH(array, &report->coverage->arrays) {
    if (!probes_are_present(array)) continue;
    if (written++) putc(',', out);
    write_array(array, out);
  }
  fputs("]}\n", out);
}
