#include "instrument/strings/relocate.h"

#include <ctype.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/lines.h"
#include "instrument/macros/extents.h"

/* A line of a text, as the compiler knows it. */
struct presumed_line {
  struct span file;
  uint32_t number;
};

struct presumed_lines {
  LIST(struct presumed_line) list;
  size_t latest;
};

static struct presumed_lines presume_lines(const struct program_text *text) {
  struct presumed_lines lines = {0};
  struct presumed_line next = {{text->name, strlen(text->name)}, 1};
  SCOPED(lines_free) struct lines written = lines_split(text->text.bytes, text->text.size);
  EACH(line, &written) {
    LIST_ADD(&lines.list, next);
    next.number++;
    const char *at = line->bytes;
    if (*(at += strspn(at, " \t")) != '#') continue;
    at += 1 + strspn(at + 1, " \t");
    at += strncmp(at, "line", 4) ? 0 : 4 + strspn(at + 4, " \t");
    if (!isdigit((unsigned char)*at)) continue;
    char *end = NULL;
    next.number = (uint32_t)strtoul(at, &end, 10);
    if (*(end += strspn(end, " \t")) == '"') next.file = (struct span){end + 1, strcspn(end + 1, "\"\n")};
  }
  return lines;
}

/* From 1, or 0. A number may come twice, so the search goes on from the latest. */
static uint32_t find_presumed(struct presumed_lines *lines, const char *file, uint32_t number) {
  for (size_t step = 0; step < lines->list.count; step++) {
    size_t at = (lines->latest + step) % lines->list.count;
    if (lines->list.items[at].number != number || !span_is(lines->list.items[at].file, file)) continue;
    lines->latest = at;
    return (uint32_t)at + 1;
  }
  return 0;
}

/* A #line that names a file on disk is believed, as nvcc's is. */
static size_t text_of_file(const struct origins *origins, const struct presumed_lines *lines,
                           const char *name) {
  for (size_t i = 0; i < origins->texts.count; i++)
    if (!strcmp(origins->texts.items[i].name, name)) return i;
  for (size_t i = 0; i < origins->texts.count && !file_is_regular(name); i++)
    EACH(line, &lines[i].list)
      if (span_is(line->file, name)) return i;
  return SIZE_MAX;
}

const struct program_text **relocate_to_texts(const struct origins *origins, struct tokens *tokens) {
  const struct program_text **texts = must_calloc(tokens->files.count, sizeof *texts);
  SCOPED_FREE struct presumed_lines *lines = must_calloc(origins->texts.count, sizeof *lines);
  for (size_t i = 0; i < origins->texts.count; i++) lines[i] = presume_lines(&origins->texts.items[i]);
  for (size_t file = 0; file < tokens->files.count; file++) {
    size_t text = text_of_file(origins, lines, tokens->files.items[file].name);
    if (text != SIZE_MAX) texts[file] = &origins->texts.items[text];
  }
  for (struct token *token = tokens->list.items + 1; token < tokens->list.items + tokens->end; token++) {
    if (!texts[token->file]) continue;
    token->line = token->written_line = find_presumed(&lines[texts[token->file] - origins->texts.items],
                                                      tokens->files.items[token->file].name, token->line);
  }
  for (size_t i = 0; i < origins->texts.count; i++) free(lines[i].list.items);
  return texts;
}

struct relocation {
  const struct origins *origins;
  struct lines *text_lines, *holder_lines;
  struct extent_finder finder;
};

/* Its `holder` is 0 if the byte has no origin. */
static struct token_origin origin_of_byte(const struct relocation *r, const struct program_text *text,
                                          uint32_t offset, uint32_t line) {
  struct origin origin = text->origins ? text->origins[offset] : (struct origin){0};
  bool is_known = origin.holder && origin.holder != HOLDER_IN_DOUBT;
  if (is_known)
    line = lines_number_at(&r->holder_lines[origin.holder - 1],
                           r->origins->holders.items[origin.holder - 1].text.data + origin.offset);
  return (struct token_origin){text, origin.holder, line};
}

/* That of its first byte that has one. A line may also be made of strings from several. */
static struct token_origin origin_of_line(const struct relocation *r, const struct program_text *text,
                                          uint32_t line, bool *is_mixed) {
  struct span bytes = lines_at(&r->text_lines[text - r->origins->texts.items], line);
  struct token_origin first = {text, 0, line};
  *is_mixed = false;
  for (size_t i = 0; i < bytes.size; i++) {
    struct token_origin here = origin_of_byte(r, text, (uint32_t)(bytes.bytes + i - text->text.bytes), line);
    if (!first.holder) first = here;
    *is_mixed |= here.holder && (here.holder != first.holder || here.line != first.line);
  }
  return first;
}

static void place_tokens(struct relocation *r, const struct program_text *const *texts,
                         struct token_origin *places) {
  const struct tokens *tokens = r->finder.tokens;
  bool is_mixed = false;
  for (uint32_t i = 1; i < tokens->end; i++) {
    const struct token *token = &tokens->list.items[i];
    const struct program_text *text = texts[token->file];
    if (!text)
      places[i].line = token->written_line;
    else if (token[-1].file != token->file || token[-1].written_line != token->written_line || i == 1)
      places[i] = origin_of_line(r, text, token->written_line, &is_mixed);
    else
      places[i] = places[i - 1];
    struct extent extent =
        text && is_mixed ? extent_find(&r->finder, text->text, i, i + 1) : (struct extent){0};
    if (extent.end && text->origins[extent.begin].holder)
      places[i] = origin_of_byte(r, text, extent.begin, token->written_line);
  }
}

struct token_origin *relocate_to_holders(const struct origins *origins, const struct tokens *tokens,
                                         const struct program_text *const *texts) {
  SCOPED_FREE struct lines *lines = must_calloc(origins->texts.count + origins->holders.count, sizeof *lines);
  struct relocation r = {origins, lines, lines + origins->texts.count, {.tokens = tokens}};
  for (size_t i = 0; i < origins->texts.count; i++)
    r.text_lines[i] = lines_split(origins->texts.items[i].text.bytes, origins->texts.items[i].text.size);
  for (size_t i = 0; i < origins->holders.count; i++)
    r.holder_lines[i] =
        lines_split(buffer_text(&origins->holders.items[i].text), origins->holders.items[i].text.size);
  struct token_origin *places = must_calloc(tokens->list.count, sizeof *places);
  place_tokens(&r, texts, places);
  extent_finder_free(&r.finder);
  for (size_t i = 0; i < origins->texts.count + origins->holders.count; i++) lines_free(&lines[i]);
  return places;
}

void relocate_keep_code(const struct origins *origins, uint32_t holder, struct buffer *text) {
  for (size_t i = 0; i < text->size; i++)
    if (text->data[i] != '\n') text->data[i] = ' ';
  EACH(compiled, &origins->texts)
    for (size_t i = 0; compiled->origins && i < compiled->text.size; i++) {
      struct origin origin = compiled->origins[i];
      if (origin.holder == holder && origin.offset < text->size)
        text->data[origin.offset] = compiled->text.bytes[i];
    }
}
