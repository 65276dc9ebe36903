#include "instrument/foreign/describe_source.h"

#include "common/scoped.h"
#include "instrument/sources/source_filter.h"

static json_t *lines_with(const struct exclusions *exclusions, unsigned char excludes) {
  json_t *lines = json_array();
  for (size_t line = 1; line < exclusions->lines.count; line++)
    if (exclusions->lines.items[line] & excludes)
      json_array_append_new(lines, json_integer((json_int_t)line));
  return lines;
}

json_t *describe_source(const char *path, struct error *error) {
  struct settings settings;
  SCOPED_FREE char *settings_path = NULL;
  if (!settings_take_file(path, &settings_path, error) || !settings_read(&settings, error)) return NULL;
  struct token_file name = {.name = (char *)path};
  SCOPED(sources_free) struct sources sources;
  sources_choose(&(struct tokens){.files = {&name, 1}}, &settings, path, "", &sources);
  if (!sources.files.count || settings.leaves_out[SIDE_DEVICE]) return json_null();
  const struct source_file *file = sources.files.items;
  json_t *facts =
      json_pack("{s:s s:s s:I s:s s:b s:s s:o s:o}", "root", sources.root, "path", file->path, "hash",
                (json_int_t)file->hash, "level", level_name(settings.level), "eager", settings.eager,
                "exclude", settings.exclude, "excluded_lines", lines_with(&file->exclusions, EXCLUDES_ALL),
                "excluded_decisions", lines_with(&file->exclusions, EXCLUDES_DECISIONS));
  if (!facts) error_set(error, "the name of %s, or a setting for it, is not UTF-8", path);
  return facts;
}
