#include "instrument/foreign/site_json.h"

#include <string.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"

enum { MAX_NUMBER = 1 << 24 }; /* of a probe, a line or an outcome */

static const char *cause_of_doubt(json_t *row, const char *doubt) {
  json_t *cause = json_sprintf(NOTES_RAN_PLAIN "%s", doubt);
  return json_object_set_new(row, "cause", cause) ? NOTES_RAN_PLAIN : json_string_value(cause);
}

static bool read_site(json_t *row, struct site_list *list, struct error *error) {
  static const char *const kinds[] = {"line", "function", "branch", "condition"};
  const char *kind = "", *decision = "", *doubt = NULL;
  struct site site = {.text = ""};
  json_int_t file = 0, line = 0, last_line = 0, probe = -1, position = 0, outcome = 0, begin = 0, end = 0;
  json_error_t problem;
  if (json_unpack_ex(row, &problem, JSON_STRICT, "{s:s s:I s:I s?I s?I s?I s?I s?I s?I s?s s?s s?s s?s}",
                     "kind", &kind, "file", &file, "line", &line, "last_line", &last_line, "probe", &probe,
                     "position", &position, "outcome", &outcome, "begin", &begin, "end", &end, "decision",
                     &decision, "text", &site.text, "cause", &site.cause, "doubt", &doubt))
    return failure(error, "site %zu: %s", list->sites.count, problem.text);
  while (site.kind < LENGTH(kinds) && strcmp(kind, kinds[site.kind]) != 0) site.kind++;
  if (site.kind == LENGTH(kinds))
    return failure(error, "site %zu: there is no kind \"%s\"", list->sites.count, kind);
  if ((size_t)file >= list->notes.file_count || !line || (probe >= 0) + !!site.cause + !!doubt > 1 ||
      (uint64_t)(line | last_line | position | outcome | (probe == -1 ? 0 : probe)) >= MAX_NUMBER ||
      begin < 0 || end < begin || end > UINT32_MAX)
    return failure(
        error,
        "site %zu: it needs a listed file, a line, at most one of a probe, a cause and a doubt, and "
        "numbers below %d",
        list->sites.count, MAX_NUMBER);
  if (doubt) site.cause = cause_of_doubt(row, doubt);
  site.file = (uint32_t)file;
  site.line = (uint32_t)line;
  site.last_line = (uint32_t)(last_line > line ? last_line : line);
  site.probe = (uint32_t)probe;
  site.position = (uint32_t)position;
  site.outcome = (uint32_t)outcome;
  site.extent = (struct extent){(uint32_t)begin, (uint32_t)end};
  site.decision = hash_more(hash_text(decision), &site.position, sizeof site.position);
  if (probe >= list->notes.probe_count) list->notes.probe_count = site.probe + 1;
  LIST_ADD(&list->sites, (struct listed_site){site, NOTES_NO_PROBE, .fold_witness = NOTES_NO_PROBE});
  return true;
}

static bool read_file(json_t *name, const char *root, struct notes_file *file, struct error *error) {
  json_int_t hash = 0;
  if (!json_unpack(name, "{s:s s:I !}", "path", &file->path, "hash", &hash)) {
    file->hash = (uint64_t)hash;
    return true;
  }
  if (!(file->path = json_string_value(name)))
    return failure(error, "a file's name is no string, nor a path with a hash");
  SCOPED_FREE char *path =
      *file->path == '/' ? must_strdup(file->path) : must_printf("%s/%s", root, file->path);
  SCOPED(buffer_free) struct buffer contents = {0};
  if (!file_read(path, &contents, error)) return false;
  file->hash = hash_bytes(buffer_text(&contents), contents.size);
  return true;
}

static bool read_head(json_t *document, struct notes *notes, json_t **files, json_t **sites,
                      struct error *error) {
  const char *level = level_name(notes->level);
  int eager = notes->eager, probe_count = 0;
  json_error_t problem;
  if (json_unpack_ex(document, &problem, JSON_STRICT, "{s:s s?s s?s s?b s?s s?i s:o s:o}", "root",
                     &notes->root, "arch", &notes->arch, "level", &level, "eager", &eager, "exclude",
                     &notes->exclude, "probe_count", &probe_count, "files", files, "sites", sites))
    return failure(error, "%s", problem.text);
  if (!level_find(level, &notes->level)) return failure(error, "there is no level \"%s\"", level);
  if ((unsigned)probe_count > MAX_NUMBER) return failure(error, "probe_count is not 0 to %d", MAX_NUMBER);
  if (notes->level > LEVEL_CONDITION) notes->level = LEVEL_CONDITION; /* the list cannot hold MC/DC */
  notes->eager = eager;
  notes->probe_count = (uint32_t)probe_count;
  return true;
}

bool site_json_read(json_t *document, struct site_list *list, struct error *error) {
  struct notes *notes = &list->notes;
  json_t *files = NULL, *sites = NULL;
  notes->arch = NOTES_ANY_ARCH;
  if (!read_head(document, notes, &files, &sites, error)) return false;
  if ((*notes->root && *notes->root != '/') || !json_array_size(files) || !json_array_size(sites))
    return failure(error,
                   "the list needs an absolute root, and arrays of files and sites that are not empty");
  notes->file_count = json_array_size(files);
  notes->files = must_calloc(notes->file_count, sizeof *notes->files);
  for (size_t i = 0; i < notes->file_count; i++)
    if (!read_file(json_array_get(files, i), notes->root, &notes->files[i], error)) return false;
  notes->source = notes->files[0].path;
  for (size_t i = 0; i < json_array_size(sites); i++)
    if (!read_site(json_array_get(sites, i), list, error)) return false;
  return true;
}

void site_json_free(struct site_list *list) {
  free(list->notes.files);
  free(list->sites.items);
}
