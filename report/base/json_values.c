#include "report/base/json_values.h"

#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"

json_t *json_of_bytes(const char *bytes, size_t size) {
  json_t *valid = json_stringn(bytes, size);
  if (valid) return valid;
  struct buffer text = {0};
  utf8_add_repaired(&text, bytes, size);
  json_t *repaired = must(text.failed ? NULL : json_stringn(text.data, text.size));
  buffer_free(&text);
  return repaired;
}

json_t *json_of_text(const char *text) {
  return text ? json_of_bytes(text, strlen(text)) : json_null();
}

static json_t *text_or_null(const char *text) {
  return json_of_text(*text ? text : NULL);
}

json_t *json_of_run(const struct run *run) {
  json_t *labels = json_object();
  for (size_t i = 0; i < run->labels.count; i++) {
    json_t *key = json_of_text(run->labels.items[i].key);
    json_object_set_new(labels, json_string_value(key), json_of_text(run->labels.items[i].value));
    json_decref(key);
  }
  return json_pack("{sI so so so so sb so}", "id", (json_int_t)run->id, "name", json_of_text(run->name),
                   "started_at", json_of_text(run->started_at), "git_commit", text_or_null(run->commit),
                   "git_branch", text_or_null(run->branch), "git_dirty", run->dirty, "labels", labels);
}

static json_t *json_of_tally(struct tally tally) {
  uint64_t measured = tally_measured(tally);
  return json_pack("{sI sI sI so}", "covered", (json_int_t)tally.covered, "missed", (json_int_t)tally.missed,
                   "unmeasured", (json_int_t)tally.unmeasured, "percent",
                   measured ? json_real(100.0 * (double)tally.covered / (double)measured) : json_null());
}

json_t *json_of_totals(const struct totals *totals) {
  json_t *kinds = json_object();
  for (int kind = ITEM_LINE; kind <= ITEM_CONDITION; kind++) {
    json_t *sides = json_object();
    for (int side = 0; side < SIDE_VIEWS; side++)
      json_object_set_new(sides, side_view_name(side), json_of_tally(totals->of[kind][side]));
    json_object_set_new(kinds, kind_name(kind, 0), sides);
  }
  return kinds;
}

json_t *json_of_problems(const struct coverage *coverage) {
  json_t *problems = json_array();
  for (size_t i = 0; i < coverage->problems.count; i++) {
    const struct problem *problem = &coverage->problems.items[i];
    json_array_append_new(problems,
                          json_pack("{so so sb}", "kind", json_of_text(problem->kind), "message",
                                    json_of_text(problem->message), "incomplete", problem->incomplete));
  }
  return problems;
}

json_t *json_of_causes(const struct coverage *coverage) {
  size_t count;
  struct cause_tally *tallies = tally_causes(coverage, &count);
  json_t *causes = json_array();
  for (size_t i = 0; i < count; i++) {
    json_t *cause = json_pack("{so}", "cause", json_of_text(tallies[i].cause));
    for (int kind = 0; kind < ITEM_KINDS; kind++)
      json_object_set_new(cause, kind_name(kind, 0), json_integer((json_int_t)tallies[i].count[kind]));
    json_array_append_new(causes, cause);
  }
  free(tallies);
  return causes;
}

json_t *json_of_arrays(const struct coverage *coverage) {
  json_t *arrays = json_array();
  for (size_t i = 0; i < coverage->arrays.count; i++) {
    const struct probe_array *array = &coverage->arrays.items[i];
    if (!items_are_present(array->items)) continue;
    json_t *probes = json_array();
    FOR_ITEMS(probe, array->items) {
      struct result result = probe->on[array->side];
      json_array_append_new(probes, json_pack("{sI so ss so*}", "probe", (json_int_t)probe->line, "name",
                                              text_or_null(probe->text), "state", state_name(result.state),
                                              "cause", result.cause ? json_of_text(result.cause) : NULL));
    }
    json_array_append_new(arrays, json_pack("{so ss so}", "name", json_of_text(array->name), "side",
                                            side_name(array->side), "probes", probes));
  }
  return arrays;
}

json_t *json_of_source_status(const struct covered_file *file) {
  static const char *const names[] = {"missing", "changed", "current"};
  return json_string(names[file->status]);
}

void json_add_string(struct buffer *out, const char *bytes, size_t size) {
  buffer_add_text(out, "\"");
  size_t copied = 0;
  for (size_t at = 0, step; at < size; at += step ? step : 1) {
    unsigned char byte = bytes[at];
    step = byte >= 0x80 ? utf8_character_size(bytes + at, size - at)
                        : byte >= ' ' && byte != '"' && byte != '\\' && byte != '<';
    if (step) continue;
    buffer_add(out, bytes + copied, at - copied);
    copied = at + 1;
    if (byte == '\n')
      buffer_add_text(out, "\\n");
    else
      buffer_printf(out, "\\u%04x", byte >= 0x80 ? 0xFFFD : byte);
  }
  buffer_add(out, bytes + copied, size - copied);
  buffer_add_text(out, "\"");
}

static int write_piece(const char *bytes, size_t size, void *out) {
  for (const char *bracket; (bracket = memchr(bytes, '<', size));
       size -= (size_t)(bracket + 1 - bytes), bytes = bracket + 1) {
    fwrite_unlocked(bytes, 1, (size_t)(bracket - bytes), out);
    fputs_unlocked("\\u003c", out);
  }
  fwrite_unlocked(bytes, 1, size, out);
  return 0;
}

void json_write(json_t *value, size_t flags, FILE *out) {
  json_dump_callback(must(value), write_piece, out, flags | JSON_REAL_PRECISION(15));
  putc('\n', out);
  json_decref(value);
}

/* Jansson would answer a lack of memory by leaving values out. */
static void *allocate(size_t size) {
  return must(malloc(size));
}

__attribute__((constructor)) static void never_write_part_of_a_value(void) {
  json_set_alloc_funcs(allocate, free);
}
