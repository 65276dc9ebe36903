#include "instrument/nvrtc/preprocessed.h"

#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/macros/joined_lines.h"
#include "instrument/nvrtc/callers.h"
#include "instrument/strings/relocate.h"

#define BUILTIN_MARKER "\"__nv_nvrtc_builtin_header.h\"\n"
#define NAME_MAP_MARKER "\n#line 1 \"__nv_name_map\""
#define EXPRESSION_PRAGMA "\n#pragma nv_mangled_name "
#define LIBRARY_FILE "<library>"

enum { MAX_EMPTY_LINES = 8 };

struct writer {
  const struct nvrtc_program *program;
  const struct compiler *compiler;
  struct tokens tokens;
  bool *is_installed; /* for each of the tokens' files */
  struct buffer macros;
  struct preprocessed *out;
  const char *file; /* where the text has come to; NULL if that is not known */
  uint32_t line;
};

/* NVRTC will put its own header in front again, and takes the expressions through its functions. */
static bool cut_out_program(const char *dump, struct buffer *text, word_list *expressions) {
  const char *begin = NULL;
  for (const char *at = dump; (at = strstr(at, BUILTIN_MARKER)); at++) begin = at;
  while (begin && (begin = strstr(begin + 1, "\n#line ")) &&
         !memchr(begin, '"', strcspn(begin + 1, "\n") + 1))
    continue;
  const char *end = begin ? strstr(begin, NAME_MAP_MARKER) : NULL;
  if (!end) return false;
  buffer_add(text, begin + 1, (size_t)(end - begin));
  for (const char *at = end; (at = strstr(at, EXPRESSION_PRAGMA));) {
    at += strlen(EXPRESSION_PRAGMA);
    LIST_ADD(expressions, must_strndup(at, strcspn(at, "\n")));
  }
  return true;
}

/* NVRTC lists only those that are left at the end. So the program's own come first, for those that it
 * undefines.
 */
static const char *list_macros(struct writer *w) {
  if (w->macros.size) return w->macros.data;
  EACH(text, &w->program->origins.texts) {
    SCOPED(pp_text_free) struct pp_text read = pp_text_read(text->text);
    for (const char *at = buffer_text(&read.joined); (at = strstr(at, "#define ")); at++)
      buffer_printf(&w->macros, "%.*s\n", (int)strcspn(at, "\n"), at);
  }
  buffer_add_text(&w->macros, "\n");
  compiler_preprocess(w->compiler, true, &w->macros);
  return must_text(&w->macros);
}

static void part_joined_lines(struct writer *w, const struct program_text *const *texts) {
  size_t count = w->tokens.files.count;
  SCOPED_FREE struct span *sources = must_calloc(count, sizeof *sources);
  SCOPED_FREE struct buffer *files = must_calloc(count, sizeof *files);
  struct error ignored;
  for (size_t i = 0; i < count; i++) {
    const char *name = w->tokens.files.items[i].name;
    if (!texts[i] && !w->is_installed[i] && file_is_regular(name)) file_read(name, &files[i], &ignored);
    bool is_projects = texts[i] && (texts[i]->origins ||
                                    w->program->generated_paths[texts[i] - w->program->origins.texts.items]);
    sources[i] = is_projects ? texts[i]->text : (struct span){buffer_text(&files[i]), files[i].size};
  }
  SCOPED(joined_lines_free) struct joined_lines lines = joined_lines_find(&w->tokens, sources);
  SCOPED_FREE char *text = lines.list.count ? must_printf("%s\n%s", list_macros(w), w->tokens.text) : NULL;
  SCOPED(tokens_free) struct tokens with_macros = {0};
  if (text && tokens_read(text, strlen(text), &with_macros, &ignored))
    joined_lines_part(&lines, &with_macros, &w->tokens);
  for (size_t i = 0; i < count; i++) buffer_free(&files[i]);
}

static void write_marker(struct writer *w, const char *file, uint32_t line, bool is_system) {
  struct buffer *text = &w->out->text;
  buffer_printf(text, "%s# %u \"", text->size ? "\n" : "", line ? line : 1);
  for (const char *at = file; *at; at++)
    if (*at == '"' || *at == '\\' || *at == '\n')
      buffer_printf(text, "\\%c", *at == '\n' ? 'n' : *at);
    else
      buffer_add(text, at, 1);
  buffer_add_text(text, is_system ? "\" 3\n" : "\"\n");
  w->file = file;
  w->line = line;
}

static void move_to(struct writer *w, const struct token *token, struct token_origin origin) {
  const struct nvrtc_program *program = w->program;
  const char *file = w->tokens.files.items[token->file].name;
  bool is_system = w->is_installed[token->file];
  if (origin.text) {
    size_t text = (size_t)(origin.text - program->origins.texts.items);
    const char *generated = origin.line ? program->generated_paths[text] : NULL;
    bool is_held = origin.holder && origin.holder != HOLDER_IN_DOUBT;
    is_system = !is_held && !(generated && (origin.holder || nvrtc_program_wrote(program, text)));
    file = is_held     ? program->origins.holders.items[origin.holder - 1].path
           : is_system ? LIBRARY_FILE
                       : generated;
  }
  if (file != w->file || origin.line - w->line > MAX_EMPTY_LINES)
    write_marker(w, file, origin.line, is_system);
  for (; w->line < origin.line; w->line++) buffer_add_text(&w->out->text, "\n");
}

static void write_pragma(struct writer *w, struct span pragma) {
  if (span_starts_with(span_trim(pragma), "nv_hdrstop")) return;
  buffer_printf(&w->out->text, "\n#pragma %.*s", SPAN(pragma));
  w->file = NULL;
}

static void write_pragmas_in(struct writer *w, struct span gap) {
  for (const char *at = gap.bytes; (at = memchr(at, '#', (size_t)(span_end(gap) - at)));) {
    const char *directive = at + 1 + strspn(at + 1, " \t");
    at += strcspn(at, "\n");
    if (!strncmp(directive, "pragma", 6)) write_pragma(w, span_between(directive + 6, at));
    if (at > span_end(gap)) break;
  }
}

static struct span spelling(const struct writer *w, const struct token *token) {
  return (struct span){w->tokens.text + token->offset, token->length};
}

/* NVRTC leaves _Pragma("...") among the tokens, where the scanner would take it for a call. */
static bool write_pragma_operator(struct writer *w, const struct token *token) {
  struct span string = spelling(w, token + 2);
  if (!span_is(spelling(w, token), "_Pragma") || !span_starts_with(string, "\"") || token[3].symbol != ')')
    return false;
  SCOPED(buffer_free) struct buffer pragma = {0};
  for (size_t i = 1; i + 1 < string.size; i++)
    buffer_add(&pragma, string.bytes + (i += string.bytes[i] == '\\'), 1);
  write_pragma(w, (struct span){buffer_text(&pragma), pragma.size});
  return true;
}

static void write_tokens(struct writer *w, const struct token_origin *origins) {
  struct preprocessed *out = w->out;
  LIST_ADD(&out->reorderings, 0);
  for (uint32_t i = 1; i <= w->tokens.end; i++) {
    const struct token *token = &w->tokens.list.items[i];
    struct span gap = span_between(span_end(spelling(w, token - 1)), spelling(w, token).bytes),
                text = spelling(w, token);
    write_pragmas_in(w, gap);
    if (i == w->tokens.end) break;
    if (write_pragma_operator(w, token)) {
      i += 3;
      continue;
    }
    /* Two tokens that touch may be one operator, like >>. */
    bool may_part = gap.size || token->symbol >= S_LITERAL || strchr(";{}()", (int)token[-1].symbol);
    if (may_part || !w->file) move_to(w, token, origins[i]);
    if (gap.size) buffer_add_text(&out->text, " ");
    buffer_add(&out->text, text.bytes, text.size);
    if (memchr(text.bytes, '\n', text.size)) w->file = NULL;
    LIST_ADD(&out->reorderings, (int64_t)token->written_order - i);
    out->asks_for_its_line |=
        origins[i].holder && (span_is(text, "source_location") || span_is(text, "__builtin_LINE") ||
                              span_is(text, "__builtin_FILE") || span_is(text, "__builtin_COLUMN"));
  }
  buffer_add_text(&out->text, "\n");
}

static void undefine(struct span name, struct buffer *out) {
  if (!span_is(name, "defined"))
    buffer_printf(out, "#ifdef %1$.*2$s\n#undef %1$.*2$s\n#endif\n", name.bytes, (int)name.size);
}

static void undefine_names(struct writer *w) {
  SCOPED(map_free) struct map seen = {0};
  EACH(token, &w->tokens.list) {
    struct span name = spelling(w, token);
    uint64_t key = hash_span(name);
    if (token->symbol < K_ACCESS || map_get(&seen, key) || span_is(name, "_Pragma")) continue;
    must(map_set(&seen, key, true));
    undefine(name, &w->out->undefinitions);
  }
  EACH(definition, &w->program->options.definitions) /* they might be names in the probes */
    undefine((struct span){*definition, strcspn(*definition, "=( ")}, &w->out->undefinitions);
}

bool preprocessed_read(const struct nvrtc_program *program, const struct compiler *compiler,
                       struct preprocessed *out, struct error *error) {
  SCOPED(buffer_free) struct buffer dump = {0}, text = {0};
  if (!compiler_preprocess(compiler, false, &dump) || !cut_out_program(dump.data, &text, &out->expressions))
    return failure(error, "NVRTC did not give its preprocessed text");
  struct writer w = {program, compiler, .out = out};
  bool is_read = tokens_read(must_text(&text), text.size, &w.tokens, error);
  w.is_installed = must_calloc(w.tokens.files.count + 1, sizeof *w.is_installed);
  for (size_t i = 0; i < w.tokens.files.count; i++) {
    SCOPED_FREE char *real = realpath(w.tokens.files.items[i].name, NULL);
    w.is_installed[i] = !real || path_is_installed(real);
    EACH(copy, &program->includes.copies) {
      if (!real || strcmp(copy->path, real) != 0) continue;
      free(w.tokens.files.items[i].name);
      w.tokens.files.items[i].name = must_strdup(copy->original);
      w.is_installed[i] = false;
    }
  }
  if (is_read) {
    SCOPED_FREE const struct program_text **texts = relocate_to_texts(&program->origins, &w.tokens);
    part_joined_lines(&w, texts);
    SCOPED_FREE struct token_origin *origins = relocate_to_holders(&program->origins, &w.tokens, texts);
    write_marker(&w, LIBRARY_FILE, 1, true);
    write_tokens(&w, origins);
    undefine_names(&w);
  }
  tokens_free(&w.tokens);
  buffer_free(&w.macros);
  free(w.is_installed);
  return is_read;
}

void preprocessed_free(struct preprocessed *preprocessed) {
  buffer_free(&preprocessed->text);
  buffer_free(&preprocessed->undefinitions);
  EACH(expression, &preprocessed->expressions) free((char *)*expression);
  free(preprocessed->expressions.items);
  free(preprocessed->reorderings.items);
}

static void add_programs_files(const struct nvrtc_program *program, struct unit *unit) {
  const struct origins *origins = &program->origins;
  for (uint32_t file = 0; file < unit->tokens.files.count; file++) {
    const char *name = unit->tokens.files.items[file].name;
    for (size_t i = 0; i < origins->texts.count; i++)
      if (program->generated_paths[i] && !strcmp(program->generated_paths[i], name))
        sources_add_generated(&unit->sources, &unit->settings, file, name, origins->texts.items[i].text);
    for (uint32_t i = 0; i < origins->holders.count && unit->sources.is_wanted[file]; i++)
      if (!strcmp(origins->holders.items[i].path, name))
        relocate_keep_code(origins, i + 1, &unit->sources.files.items[unit->sources.index[file]].text);
  }
}

bool preprocessed_start_unit(const struct preprocessed *preprocessed, const struct nvrtc_program *program,
                             struct unit *unit) {
  buffer_add(&unit->text, must_text(&preprocessed->text), preprocessed->text.size);
  unit_start(unit, (struct unit_origin){program->source, "", SIDE_DEVICE, .has_written_lines = true});
  if (!unit->sources.is_wanted) return false;
  add_programs_files(program, unit);
  for (uint32_t i = 0; i < unit->tokens.end && unit->tokens.end == preprocessed->reorderings.count; i++)
    unit->tokens.list.items[i].written_order = (uint32_t)(i + preprocessed->reorderings.items[i]);
  unit->options.relocatable = program->options.is_relocatable;
  unit->options.unoptimised = program->options.is_unoptimised;
  unit->options.lacks_statement_expressions = true;
  unit->options.cpp11 = program->options.is_cpp11;
  unit->options.is_all_for_device = program->options.is_all_for_device;
  return unit->sources.files.count;
}
