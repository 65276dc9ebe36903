#include "report/base/json_values.h"

#include <string.h>

#include "common/scoped.h"
#include "common/text/utf8.h"
#include "report/base/kernels.h"

json_t *json_of_bytes(const char *bytes, size_t size) {
  SCOPED(buffer_free) struct buffer text = {0};
  utf8_add_repaired(&text, bytes, size);
  return json_stringn_nocheck(must_text(&text), text.size);
}

json_t *json_of_text(const char *text) {
  return text ? json_of_bytes(text, strlen(text)) : json_null();
}

static json_t *text_or_null(const char *text) {
  return json_of_text(*text ? text : NULL);
}

json_t *json_of_run(const struct run *run) {
  json_t *labels = json_object();
  EACH(label, &run->labels) {
    SCOPED_FREE char *key = utf8_repaired(label->key);
    json_object_set_new(labels, key, json_of_text(label->value));
  }
  return json_pack("{sI so so so so sb so}", "id", (json_int_t)run->id, "name", json_of_text(run->name),
                   "started_at", json_of_text(run->started_at), "git_commit", text_or_null(run->commit),
                   "git_branch", text_or_null(run->branch), "git_dirty", run->dirty, "labels", labels);
}

json_t *json_of_tally(struct tally tally) {
  uint64_t measured = tally_measured(tally);
  return json_pack("{sI sI sI so}", "covered", (json_int_t)tally.covered, "missed", (json_int_t)tally.missed,
                   "unmeasured", (json_int_t)tally.unmeasured, "percent",
                   measured ? json_real(100.0 * (double)tally.covered / (double)measured) : json_null());
}

json_t *json_of_totals(struct items items) {
  struct totals totals = totals_of(items);
  json_t *kinds = json_object();
  for (int kind = ITEM_LINE; kind <= ITEM_MCDC; kind++) {
    json_t *sides = json_object();
    for (int side = 0; side < SIDE_VIEWS; side++)
      json_object_set_new(sides, side_view_name(side), json_of_tally(totals.of[kind][side]));
    json_object_set_new(kinds, kind_key(kind, 0), sides);
  }
  return kinds;
}

json_t *json_of_problems(const struct coverage *coverage) {
  json_t *problems = json_array();
  EACH(problem, &coverage->problems)
    json_array_append_new(problems,
                          json_pack("{so so sb}", "kind", json_of_text(problem->kind), "message",
                                    json_of_text(problem->message), "incomplete", problem->incomplete));
  return problems;
}

json_t *json_of_counts(const uint64_t counts[ITEM_KINDS]) {
  json_t *object = json_object();
  for (int kind = 0; kind < ITEM_KINDS; kind++)
    json_object_set_new(object, kind_key(kind, 0), json_integer((json_int_t)counts[kind]));
  return object;
}

static json_t *json_of_causes(const struct coverage *coverage) {
  cause_list tallies = tally_causes(coverage);
  json_t *causes = json_array();
  EACH(tally, &tallies) {
    json_t *cause = json_of_counts(tally->count);
    json_object_set_new(cause, "cause", json_of_text(tally->cause));
    json_array_append_new(causes, cause);
  }
  free(tallies.items);
  return causes;
}

json_t *json_of_probe(const struct probe *probe) {
  const char *cause = probe->result.cause;
  return json_pack("{sI so ss so*}", "probe", (json_int_t)probe->number, "name", text_or_null(probe->name),
                   "state", state_name(probe->result.state), "cause", cause ? json_of_text(cause) : NULL);
}

json_t *json_of_array(const struct probe_array *array) {
  return json_pack("{so ss}", "name", json_of_text(array->name), "side", side_name(array->side));
}

static json_t *json_of_words(const word_list *words) {
  json_t *list = json_array();
  EACH(word, words) json_array_append_new(list, json_of_text(*word));
  return list;
}

json_t *json_of_coverage(const struct coverage *coverage, json_t *files) {
  return json_pack("{so so so so so so so so}", "run", json_of_run(&coverage->run), "totals",
                   json_of_totals(coverage_items(coverage)), "files", files, "templates",
                   json_of_templates(coverage), "unmeasured", json_of_causes(coverage), "unseen_files",
                   json_of_words(&coverage->unseen_files), "kernels_without_probes",
                   json_of_words(&coverage->plain_kernels), "problems", json_of_problems(coverage));
}

json_t *json_of_file(const struct covered_file *file) {
  static const char *const statuses[] = {"missing", "changed", "current"};
  return json_pack("{so ss so}", "path", json_of_text(file->path), "source", statuses[file->status], "totals",
                   json_of_totals(file->items));
}

enum { JSON_STYLE = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) };

static int write_piece(const char *bytes, size_t size, void *out) {
  for (const char *bracket; (bracket = memchr(bytes, '<', size));
       size -= (size_t)(bracket + 1 - bytes), bytes = bracket + 1) {
    fwrite_unlocked(bytes, 1, (size_t)(bracket - bytes), out);
    fputs_unlocked("\\u003c", out);
  }
  fwrite_unlocked(bytes, 1, size, out);
  return 0;
}

void json_write(json_t *value, FILE *out) {
  json_dump_callback(must(value), write_piece, out, JSON_STYLE);
  json_decref(value);
}

void json_write_bytes(const char *bytes, size_t size, FILE *out) {
  SCOPED(buffer_free) struct buffer text = {0};
  utf8_add_repaired(&text, bytes, size);
  putc_unlocked('"', out);
  for (const char *at = must_text(&text), *end = at + text.size;; at++) {
    const char *plain = at;
    while ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\' && *at != '<') at++;
    fwrite_unlocked(plain, 1, (size_t)(at - plain), out);
    if (at == end) break;
    if (*at == '\n')
      fputs_unlocked("\\n", out);
    else
      fprintf(out, "\\u%04x", *at);
  }
  putc_unlocked('"', out);
}

void json_write_up_to_list(json_t *object, const char *key, FILE *out) {
  json_object_del(object, key);
  putc('{', out);
  json_dump_callback(must(object), write_piece, out, JSON_STYLE | JSON_EMBED);
  fprintf(out, "%s\"%s\":[", json_object_size(object) ? "," : "", key);
  json_decref(object);
}

void json_write_element(json_t *value, bool is_first, FILE *out) {
  if (!is_first) putc(',', out);
  json_write(value, out);
}

/* Jansson would answer a lack of memory by leaving values out. */
static void *allocate(size_t size) {
  return must(malloc(size));
}

__attribute__((constructor)) static void never_write_part_of_a_value(void) {
  json_set_alloc_funcs(allocate, free);
}
