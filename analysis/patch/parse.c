#include "analysis/patch/parse.h"

#include <iconv.h>
#include <string.h>

#include "analysis/patch/names.h"
#include "common/scoped.h"

struct parser {
  const char *name;
  struct lines input;
  uint32_t line; /* the next to read */
  struct patch *patch;
  bool in_git_header; /* between "diff --git" and the first hunk */
  struct error *error;
};

static struct span peek(const struct parser *parser, uint32_t ahead) {
  return lines_at(&parser->input, parser->line + ahead);
}

static bool skip(struct span *text, const char *prefix) {
  if (!span_starts_with(*text, prefix)) return false;
  *text = span_after(*text, strlen(prefix));
  return true;
}

static struct patch_file *last_file(const struct parser *parser) {
  return &parser->patch->files.items[parser->patch->files.count - 1];
}

static struct patch_file *start_file(struct parser *parser) {
  LIST_ADD(&parser->patch->files, (struct patch_file){0});
  parser->in_git_header = false;
  return last_file(parser);
}

static void set_path(struct patch_file *file, enum patch_side side, char *path) {
  free(file->path[side]);
  file->path[side] = path;
}

static bool read_number(struct span *text, uint32_t *number) {
  size_t digits = 0;
  for (*number = 0; digits < text->size && text->bytes[digits] >= '0' && text->bytes[digits] <= '9'; digits++)
    *number = *number * 10 + (uint32_t)(text->bytes[digits] - '0');
  *text = span_after(*text, digits);
  return digits && digits <= 9;
}

/* range = number ["," count]. An empty range is numbered by the line before it. */
static bool read_range(struct span *text, uint32_t *first, uint32_t *count) {
  *count = 1;
  if (!read_number(text, first) || (skip(text, ",") && !read_number(text, count))) return false;
  *first += !*count;
  return *first;
}

static bool refuse(const struct parser *parser, const char *reason) {
  return failure(parser->error, "%s, line %u: %s; make the patch again with \"git diff\"", parser->name,
                 parser->line, reason);
}

static bool is_names_header(const struct parser *parser) {
  return span_starts_with(peek(parser, 0), "--- ") && span_starts_with(peek(parser, 1), "+++ ");
}

/* A change after a hunk's last counted line would otherwise be skipped like a mail's text. */
static bool hunk_goes_on(const struct parser *parser) {
  struct span next = peek(parser, 0);
  bool is_signature = span_is(span_trim(next), "--");
  return span_starts_with(next, "+") ||
         (span_starts_with(next, "-") && !is_signature && !is_names_header(parser));
}

/* hunk = "@@ -" range " +" range " @@" ... line* */
static bool read_hunk(struct parser *parser) {
  struct span head = peek(parser, 0);
  struct patch_line line;
  uint32_t left[2];
  if (!skip(&head, "@@ -") || !read_range(&head, &line.number[PATCH_OLD], &left[PATCH_OLD]) ||
      !skip(&head, " +") || !read_range(&head, &line.number[PATCH_NEW], &left[PATCH_NEW]))
    return refuse(parser, "this is not the header of a hunk between two versions");
  if (!parser->patch->files.count) return refuse(parser, "no file is named before this hunk");
  parser->in_git_header = false;
  for (parser->line++; left[PATCH_OLD] || left[PATCH_NEW]; parser->line++) {
    struct span text = peek(parser, 0);
    if (span_starts_with(text, "\\")) continue;
    line.mark = text.size ? text.bytes[0] : ' '; /* editors strip the space of an empty line */
    line.text = span_after(text, 1);
    if (parser->line > parser->input.count || !line.mark || !strchr(" +-", line.mark))
      return refuse(parser, "the hunk is shorter than its header says");
    LIST_ADD(&last_file(parser)->lines, line);
    last_file(parser)->submodule |=
        span_starts_with(text, "+Subproject commit ") && line.number[PATCH_NEW] == 1;
    for (enum patch_side side = PATCH_OLD; side <= PATCH_NEW; side++) {
      if (!patch_line_is_on(&line, side)) continue;
      if (!left[side]--) return refuse(parser, "the hunk's lines differ from what its header counts");
      line.number[side]++;
    }
  }
  return !hunk_goes_on(parser) || refuse(parser, "the hunk is longer than its header says");
}

static void read_names(struct parser *parser) {
  if (!parser->in_git_header) {
    struct patch_file *file = start_file(parser);
    file->path[PATCH_OLD] = patch_name_read(span_after(peek(parser, 0), 4));
    file->path[PATCH_NEW] = patch_name_read(span_after(peek(parser, 1), 4));
    patch_names_strip(file->path);
  }
  parser->in_git_header = false;
  parser->line += 2;
}

static void read_git_header(struct parser *parser, struct span text) {
  struct patch_file *file = last_file(parser);
  file->renamed |= span_starts_with(text, "rename from ");
  if (skip(&text, "rename from "))
    set_path(file, PATCH_OLD, patch_name_read(text));
  else if (skip(&text, "rename to ") || skip(&text, "copy to "))
    set_path(file, PATCH_NEW, patch_name_read(text));
  else if (skip(&text, "new file mode") || skip(&text, "copy from "))
    set_path(file, PATCH_OLD, NULL);
  else if (skip(&text, "deleted file mode"))
    set_path(file, PATCH_NEW, NULL);
  else if (skip(&text, "Binary files ") || skip(&text, "GIT binary patch"))
    file->binary = true;
}

/* Moves `text` past the first `word`, and gives what came before it; with no such word, all of it. */
static struct span take_until(struct span *text, const char *word) {
  const char *at = memmem(text->bytes, text->size, word, strlen(word));
  struct span before = {text->bytes, at ? (size_t)(at - text->bytes) : text->size};
  *text = span_after(*text, before.size + strlen(word));
  return before;
}

static struct patch_file *start_unshown_file(struct parser *parser, struct span name) {
  struct patch_file *file = start_file(parser);
  file->path[PATCH_NEW] = patch_name_read(name);
  file->binary = true;
  return file;
}

/* "Submodule NAME 12ab..34cd:" or "Submodule NAME contains modified content", unless its diff follows. */
static void read_submodule(struct parser *parser, struct span text) {
  const char *dots = memmem(text.bytes, text.size, "..", 2);
  const char *end = dots ? memrchr(text.bytes, ' ', (size_t)(dots - text.bytes))
                         : memmem(text.bytes, text.size, " contains modified", 18);
  if (!end) return;
  struct span name = {text.bytes, (size_t)(end - text.bytes)};
  struct span next = peek(parser, span_starts_with(peek(parser, 0), "Submodule "));
  if (!skip(&next, "diff --git ") || !memmem(next.bytes, next.size, name.bytes, name.size))
    start_unshown_file(parser, name)->submodule = true;
}

/* How diff, Mercurial and Subversion say that a file changed without showing how. */
static void read_unshown_change(struct parser *parser, struct span text) {
  if (skip(&text, "Binary files ")) {
    take_until(&text, " and ");
    start_unshown_file(parser, take_until(&text, " differ"));
  } else if (skip(&text, "Binary file ")) {
    start_unshown_file(parser, take_until(&text, " has changed"));
  } else if (skip(&text, "Only in ")) {
    struct span folder = take_until(&text, ": ");
    SCOPED_FREE char *name = must_printf("%.*s/%.*s", SPAN(folder), SPAN(text));
    start_unshown_file(parser, (struct span){name, strlen(name)});
  } else if (skip(&text, "Index: ") && span_starts_with(peek(parser, 1), "Cannot display: ")) {
    start_unshown_file(parser, text);
  }
}

/* Anything else, like a mail's headers or a commit's message, is passed over. */
static void read_other_line(struct parser *parser) {
  struct span text = peek(parser, 0);
  parser->line++;
  if (skip(&text, "diff --git ")) {
    struct patch_file *file = start_file(parser);
    patch_names_read_pair(text, file->path);
    patch_names_strip(file->path);
    parser->in_git_header = true;
  } else if (skip(&text, "Submodule ")) {
    read_submodule(parser, text);
  } else if (parser->in_git_header) {
    read_git_header(parser, text);
  } else {
    read_unshown_change(parser, text);
  }
}

/* PowerShell's `>` writes UTF-16. */
static bool decode_utf16(struct span text, struct buffer *out) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == (iconv_t)-1) return false;
  size_t room = text.size * 2;
  SCOPED_FREE char *decoded = must_calloc(room, 1);
  char *end = decoded, *input = (char *)text.bytes;
  bool ok = iconv(converter, &input, &text.size, &end, &room) != (size_t)-1;
  buffer_add(out, decoded, (size_t)(end - decoded));
  iconv_close(converter);
  return ok;
}

/* As from git with color.ui=always. An escape in the code itself comes after its line's mark. */
static void strip_colours(struct buffer *text) {
  if (!text->size || (text->data[0] != '\033' && !memmem(text->data, text->size, "\n\033[", 3))) return;
  size_t kept = 0;
  for (size_t at = 0; at < text->size; at++) {
    bool opens = text->data[at] == '\033' && text->data[at + 1] == '[';
    size_t end = opens ? at + 2 + strspn(text->data + at + 2, "0123456789;") : at;
    if (opens && text->data[end] == 'm')
      at = end;
    else
      text->data[kept++] = text->data[at];
  }
  buffer_truncate(text, kept);
}

bool patch_parse(const char *name, struct span text, struct patch *patch, struct error *error) {
  *patch = (struct patch){0};
  if (!span_starts_with(text, "\xFF\xFE") && !span_starts_with(text, "\xFE\xFF"))
    buffer_add(&patch->text, text.bytes, text.size);
  else if (!decode_utf16(text, &patch->text))
    return failure(error, "%s is not valid UTF-16; save it as UTF-8", name);
  strip_colours(&patch->text);
  text = (struct span){must_text(&patch->text), patch->text.size};

  /* A carriage return belongs to the code, unless the patch has no other line ends. */
  SCOPED(lines_free)
  struct lines input =
      (memchr(text.bytes, '\n', text.size) ? lines_split_like_diff : lines_split)(text.bytes, text.size);
  struct parser parser = {name, input, 1, patch, .error = error};
  bool ok = true;
  while (ok && parser.line <= parser.input.count) {
    if (span_starts_with(peek(&parser, 0), "@@"))
      ok = read_hunk(&parser);
    else if (is_names_header(&parser))
      read_names(&parser);
    else
      read_other_line(&parser);
  }
  if (ok && !patch->files.count && span_trim(text).size)
    return failure(error, "%s is not a unified diff; make one with \"git diff\" or \"diff -u\"", name);
  return ok;
}

void patch_free(struct patch *patch) {
  EACH(file, &patch->files) {
    free(file->path[PATCH_OLD]);
    free(file->path[PATCH_NEW]);
    free(file->lines.items);
  }
  free(patch->files.items);
  buffer_free(&patch->text);
}

bool patch_line_is_on(const struct patch_line *line, enum patch_side side) {
  return line->mark != (side == PATCH_OLD ? '+' : '-');
}

bool patch_fits(const struct patch_file *file, enum patch_side side, const struct lines *source) {
  EACH(line, &file->lines) {
    if (!patch_line_is_on(line, side)) continue;
    struct span text = line->text;
    if (line->number[side] == 1) skip(&text, "\xEF\xBB\xBF");
    if (line->number[side] > source->count ||
        !span_equal(span_trim(text), span_trim(lines_at(source, line->number[side]))))
      return false;
  }
  return true;
}

static bool is_about(const struct patch_file *file, const char *path) {
  for (enum patch_side side = PATCH_OLD; path && side <= PATCH_NEW; side++)
    if (file->path[side] && !strcmp(file->path[side], path)) return true;
  return false;
}

const struct patch_file *patch_other_change(const struct patch *patch, const struct patch_file *file) {
  EACH(other, &patch->files)
    if (other != file && (is_about(other, file->path[PATCH_OLD]) || is_about(other, file->path[PATCH_NEW])))
      return other;
  return NULL;
}
