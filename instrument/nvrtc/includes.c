#include "instrument/nvrtc/includes.h"

#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/nvrtc/callers.h"

struct search {
  const struct nvrtc_options *options;
  struct includes found;
  path_list spellings; /* of each file that was found. A link's includes are looked for beside the link. */
  struct map tried;    /* paths as spelled, and real ones with the folder that they were found in */
};

static bool is_first_time(struct search *search, const char *path, uint64_t kind) {
  uint64_t key = hash_more_text(kind, path);
  return !map_get(&search->tried, key) && must(map_set(&search->tried, key, true));
}

static void try_file(struct search *search, struct span folder, struct span name) {
  SCOPED_FREE char *path = *name.bytes == '/' ? must_printf("%.*s", SPAN(name))
                                              : must_printf("%.*s/%.*s", SPAN(folder), SPAN(name));
  char *real = is_first_time(search, path, 0) && file_is_regular(path) ? realpath(path, NULL) : NULL;
  if (!real) return;
  cache_key_add_text(&search->found.key, path);
  cache_key_add_text(&search->found.key, real);
  SCOPED_FREE char *parent = must_strndup(path, (size_t)(basename(path) - path));
  SCOPED_FREE char *place = realpath(parent, NULL);
  if (place && is_first_time(search, real, hash_text(place))) {
    LIST_ADD(&search->found.paths, real);
    LIST_ADD(&search->spellings, must_printf("%s/%s", place, basename(path)));
  } else {
    free(real);
  }
}

static struct span option_value(const char *text) {
  return span_trim((struct span){text, strlen(text)});
}

static void try_name(struct search *search, const char *includer, struct span name) {
  const char *slash = strrchr(includer, '/');
  if (slash) try_file(search, span_between(includer, slash), name);
  try_file(search, (struct span){".", 1}, name);
  EACH(folder, &search->options->folders) try_file(search, option_value(*folder), name);
}

/* Of #include, __has_include, and both with _next. */
static void read_text(struct search *search, const char *path, const char *text) {
  search->found.is_incomplete |=
      strstr(text, "__TIME__") || strstr(text, "__DATE__") || strstr(text, "__TIMESTAMP__");
  for (const char *at = text; (at = strstr(at, "include"));) {
    const char *before = at;
    while (before > text && (before[-1] == ' ' || before[-1] == '\t')) before--;
    bool is_directive = before > text && before[-1] == '#';
    bool is_test = at - text >= 4 && !strncmp(at - 4, "has_", 4);
    for (before -= is_directive; before > text && (before[-1] == ' ' || before[-1] == '\t');) before--;
    at += strlen("include");
    if (!is_directive && !is_test) continue;
    at += strncmp(at, "_next", 5) ? 0 : 5;
    at += strspn(at, " \t(");
    if (*at == '"' || *at == '<')
      try_name(search, path, (struct span){at + 1, strcspn(at + 1, "\">\n")});
    else
      search->found.is_incomplete |= is_directive && (before == text || before[-1] == '\n');
  }
}

static bool take_original(struct includes *found, const struct origins *program, size_t index) {
  char *path = found->paths.items[index];
  char *original = path_may_be_installed_project(path) ? origins_find_original(program, path) : NULL;
  if (!original) return false;
  LIST_ADD(&found->copies, (struct installed_copy){path, original});
  found->paths.items[index] = original;
  cache_key_add_text(&found->key, original);
  return true;
}

struct includes includes_find(const struct origins *program, const struct nvrtc_options *options) {
  struct search search = {.options = options};
  EACH(name, &options->preincludes) try_name(&search, program->texts.items[0].name, option_value(*name));
  EACH(text, &program->texts) read_text(&search, text->name, text->text.bytes);
  EACH(definition, &options->definitions) read_text(&search, "", *definition);
  for (size_t i = 0; i < search.found.paths.count; i++) {
    const char *path = search.found.paths.items[i];
    SCOPED(buffer_free) struct buffer text = {0};
    struct error ignored;
    if ((path_is_installed(path) && !take_original(&search.found, program, i)) ||
        !file_read(path, &text, &ignored))
      cache_key_add_status(&search.found.key, path);
    cache_key_add_text(&search.found.key, buffer_text(&text));
    read_text(&search, search.spellings.items[i], buffer_text(&text));
    free(search.spellings.items[i]);
  }
  free(search.spellings.items);
  search.found.is_lasting = !search.found.is_incomplete && !options->may_read_other_files;
  map_free(&search.tried);
  return search.found;
}

void includes_free(struct includes *includes) {
  EACH(path, &includes->paths) free(*path);
  free(includes->paths.items);
  EACH(copy, &includes->copies) free(copy->path);
  free(includes->copies.items);
}
