#include "instrument/nvrtc/program.h"

#include <ctype.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "common/text/glob.h"
#include "instrument/nvrtc/callers.h"
#include "instrument/sources/project_root.h"
#include "instrument/sources/source_filter.h"
#include "nvrtc/message.h"

static void list_texts(const struct buffer *request, struct origins *origins) {
  LIST_ADD(&origins->texts, (struct program_text){message_get(request, FIELD_NAME).bytes,
                                                  .text = message_get(request, FIELD_SOURCE)});
  struct span header = {0};
  EACH_FIELD(name, request, FIELD_HEADER_NAME) {
    header = message_next(request, FIELD_HEADER, header);
    if (header.bytes) LIST_ADD(&origins->texts, (struct program_text){name.bytes, .text = header});
  }
}

/* Programs also pass the toolkit's headers and the standard ones from memory. */
bool nvrtc_program_wrote(const struct nvrtc_program *program, size_t text) {
  const struct origins *origins = &program->origins;
  const struct program_text *header = &origins->texts.items[text];
  if (origins->author != AUTHOR_PROJECT || !text) return origins->author == AUTHOR_PROJECT;
  SCOPED_FREE char *quoted = must_printf("\"%s\"", header->name);
  return header->origins ||
         (span_holds(origins->texts.items[0].text, quoted) && !span_holds(header->text, "Copyright"));
}

static bool has_doubts(const struct program_text *text) {
  for (size_t i = 0; text->origins && i < text->text.size; i++)
    if (text->origins[i].holder == HOLDER_IN_DOUBT) return true;
  return false;
}

/* Programs may share a name, so the text's hash comes first. One with no name is called after a kernel. */
static char *generated_path(const struct program_text *text) {
  SCOPED_FREE span_list kernels = kernel_names_in(text->text);
  bool is_nameless = !strcmp(text->name, NVRTC_DEFAULT_NAME) && kernels.count;
  SCOPED_FREE char *name =
      is_nameless ? must_printf("%.*s.cu", SPAN(kernels.items[0])) : must_strdup(basename(text->name));
  for (char *at = name; *at; at++)
    if (iscntrl((unsigned char)*at)) *at = '_';
  return must_printf(NOTES_GENERATED "%08x/%s", (uint32_t)hash_span(text->text),
                     name[strspn(name, ".")] ? name : NVRTC_DEFAULT_NAME);
}

static void name_generated_texts(struct nvrtc_program *program) {
  program->generated_paths = must_calloc(program->origins.texts.count, sizeof *program->generated_paths);
  for (size_t i = 0; i < program->origins.texts.count; i++)
    if (nvrtc_program_wrote(program, i) || has_doubts(&program->origins.texts.items[i]))
      program->generated_paths[i] = generated_path(&program->origins.texts.items[i]);
}

/* The project's files in it, from the one that holds most of the source. */
static struct tokens list_files(const struct nvrtc_program *program) {
  const struct origins *origins = &program->origins;
  const struct program_text *source = &origins->texts.items[0];
  SCOPED_FREE size_t *sizes = must_calloc(origins->holders.count + 1, sizeof *sizes);
  size_t largest = 0;
  for (size_t i = 0; source->origins && i < source->text.size; i++) {
    size_t holder = source->origins[i].holder - 1;
    if (holder < origins->holders.count && ++sizes[holder] > sizes[largest]) largest = holder;
  }
  struct tokens files = {0};
  if (sizes[largest])
    LIST_ADD(&files.files, (struct token_file){.name = must_strdup(origins->holders.items[largest].path)});
  EACH(holder, &origins->holders)
    LIST_ADD(&files.files, (struct token_file){.name = must_strdup(holder->path)});
  EACH(path, &program->includes.paths)
    LIST_ADD(&files.files, (struct token_file){must_strdup(*path), .system = path_is_installed(*path)});
  return files;
}

static void settle_root(const struct nvrtc_program *program, const struct tokens *files) {
  const struct token_file *first = files->files.items, *end = first + files->files.count;
  while (first != end && first->system) first++;
  const struct origins *origins = &program->origins;
  SCOPED_FREE char *inside = first != end             ? must_strdup(first->name)
                             : origins->folders.count ? must_printf("%s/.", origins->folders.items[0].path)
                                                      : must_strdup("");
  SCOPED_FREE char *root = project_root_of(inside);
  if (*root) setenv("CUCOV_ROOT", root, true);
}

static void choose_source(struct nvrtc_program *program, struct settings *settings) {
  SCOPED(tokens_free) struct tokens files = list_files(program);
  struct error ignored;
  if (!settings->root) settle_root(program, &files);
  settings_read(settings, &ignored);
  SCOPED(sources_free) struct sources sources;
  sources_choose(&files, settings, "", "", &sources);
  const char *source = NULL, *stored = NULL;
  for (size_t i = files.files.count; i--;)
    if (sources.is_wanted[i])
      source = files.files.items[i].name, stored = sources.files.items[sources.index[i]].path;
  for (size_t i = program->origins.texts.count; i--;) {
    const char *path = program->generated_paths[i];
    bool is_first_choice = !i && !program->origins.texts.items[0].origins;
    if (path && (!source || is_first_choice) && !glob_list_matches(settings->exclude, path, NULL))
      source = stored = path;
  }
  if (!source && program->includes.is_incomplete && program->origins.author != AUTHOR_LIBRARY)
    source = stored = program->origins.texts.items[0].name;
  if (settings->leaves_out[SIDE_DEVICE]) source = NULL;
  program->source = source ? must_strdup(source) : NULL;
  program->stored_source = source ? must_strdup(stored) : NULL;
  program->root = must_strdup(sources.root);
  program->level = settings->level;
}

static void add_fields(struct cache_key *key, const struct buffer *request, enum field field) {
  EACH_FIELD(value, request, field) cache_key_add(key, value.bytes, value.size + 1);
  cache_key_add(key, &field, sizeof field);
}

static void add_what_probes_depend_on(struct nvrtc_program *program) {
  struct cache_key *key = &program->key;
  SCOPED(buffer_free) struct buffer settings = {0};
  settings_describe(&settings);
  buffer_add_string(&settings, program->source);
  buffer_add_varint(&settings, program->origins.author);
  buffer_add_varint(&settings, program->may_limit_registers);
  buffer_add_varint(&settings, program->options.refusal != NULL);
  cache_key_add(key, must_text(&settings), settings.size);
  cache_key_add_status(key, "/proc/self/exe");
  if (!program->options.wants_cubin) add_fields(key, program->request, FIELD_GPU);
  EACH(holder, &program->origins.holders) {
    cache_key_add_text(key, holder->path);
    cache_key_add(key, buffer_text(&holder->text), holder->text.size);
  }
  EACH(text, &program->origins.texts)
    cache_key_add(key, text->origins ? (const void *)text->origins : "",
                  text->origins ? text->text.size * sizeof *text->origins : 0);
}

static void make_key(struct nvrtc_program *program) {
  program->key = program->includes.key;
  cache_key_add_text(&program->key, CUCOV_VERSION);
  for (enum field field = FIELD_NAME; field <= FIELD_LIBRARY; field++)
    add_fields(&program->key, program->request, field);
  cache_key_add_status(&program->key, message_get(program->request, FIELD_LIBRARY).bytes);
  if (program->source) add_what_probes_depend_on(program);
}

struct nvrtc_program nvrtc_program_read(const struct buffer *request) {
  struct nvrtc_program program = {request, .options = nvrtc_options_read(request)};
  struct settings settings;
  struct error ignored; /* it comes up again if the program is to be covered */
  settings_read(&settings, &ignored);
  if (!program.options.refusal) program.options.refusal = callers_would_keep_code(request);
  list_texts(request, &program.origins);
  callers_read(request, settings.root, &program.origins);
  origins_find(&program.origins);
  program.includes = includes_find(&program.origins, &program.options);
  name_generated_texts(&program);
  choose_source(&program, &settings);
  program.may_limit_registers = program.source && callers_may_limit_registers(request, &program.origins);
  make_key(&program);
  return program;
}

void nvrtc_program_free(struct nvrtc_program *program) {
  for (size_t i = 0; i < program->origins.texts.count; i++) free(program->generated_paths[i]);
  free(program->generated_paths);
  free(program->source);
  free(program->stored_source);
  free(program->root);
  includes_free(&program->includes);
  origins_free(&program->origins);
  nvrtc_options_free(&program->options);
}
