#include "instrument/strings/literals.h"

#include <ctype.h>
#include <string.h>

#include "common/scoped.h"
#include "common/text/ascii.h"

/* Sources and headers of CUDA, and templates of them. */
#define WHOLE_FILES ".cu .cuh .cuda .h .hh .hpp .hxx .inc .inl .ipp .tpp .in .tmpl .template .jinja .j2 "
#define HOST_FILES ".c .cc .cpp .cxx .c++ .C "
#define PYTHON_FILES ".py .pyx .pxi "

enum { MAX_REPLACED = 64 };

struct scan {
  struct span file;
  const char *at;
  bool is_python;
  long depth; /* of brackets */
  /* Strings that stand side by side, and those with the operands between them. */
  struct traced_text run, chain;
  long chain_depth;
  struct traced_text list; /* the chains within one pair of brackets, as lines */
  long list_depth;
  size_t list_count;
  LIST(size_t) replaced; /* the literals that are given to replace() first */
  bool is_replaced;      /* the run */
  bool has_operand;      /* since the last string */
  literal_list literals;
};

void traced_add(struct traced_text *text, char byte, size_t offset) {
  buffer_add(&text->bytes, &byte, 1);
  if (text->bytes.failed) out_of_memory();
  LIST_ADD(&text->offsets, (uint32_t)offset);
}

void traced_free(struct traced_text *text) {
  buffer_free(&text->bytes);
  free(text->offsets.items);
  *text = (struct traced_text){0};
}

void literals_free(literal_list *literals) {
  EACH(literal, literals) traced_free(literal);
  free(literals->items);
}

static bool has_ending(const char *path, const char *endings) {
  const char *ending = strrchr(basename(path), '.');
  const char *listed = ending ? strstr(endings, ending) : NULL;
  while (listed && listed[strlen(ending)] != ' ') listed = strstr(listed + 1, ending);
  return listed;
}

bool literals_may_be_in(const char *path) {
  return has_ending(path, WHOLE_FILES HOST_FILES PYTHON_FILES);
}

static void add_byte(struct scan *s, char byte, const char *at) {
  traced_add(&s->run, byte, (size_t)(at - s->file.bytes));
  traced_add(&s->chain, byte, (size_t)(at - s->file.bytes));
}

static void keep(struct scan *s, struct traced_text *text, bool is_wanted) {
  if (is_wanted && text->bytes.size)
    LIST_ADD(&s->literals, *text);
  else
    traced_free(text);
  *text = (struct traced_text){0};
}

static void end_list(struct scan *s) {
  keep(s, &s->list, s->list_count > 1);
  s->list_count = 0;
}

static void add_chain_to_list(struct scan *s) {
  size_t size = s->chain.bytes.size;
  if (!size || s->chain_depth <= 0) return;
  if (s->list_depth != s->chain_depth) end_list(s);
  for (size_t i = 0; i < size; i++) traced_add(&s->list, s->chain.bytes.data[i], s->chain.offsets.items[i]);
  traced_add(&s->list, '\n', s->chain.offsets.items[size - 1]);
  s->list_depth = s->chain_depth;
  s->list_count++;
}

static void end_chain(struct scan *s) {
  add_chain_to_list(s);
  keep(s, &s->chain, s->chain.bytes.size != s->run.bytes.size);
  if (s->is_replaced && s->run.bytes.size > 1) LIST_ADD(&s->replaced, s->literals.count);
  s->is_replaced = false;
  keep(s, &s->run, true);
  s->has_operand = false;
}

static void start_string(struct scan *s) {
  if (s->depth != s->chain_depth) end_chain(s);
  if (s->has_operand && s->chain.bytes.size) {
    keep(s, &s->run, true);
    traced_add(&s->chain, HOLE, (size_t)(s->at - s->file.bytes));
  }
  s->has_operand = false;
  s->chain_depth = s->depth;
}

/* An escape that gives a character by its number or name becomes a hole. */
static void read_escape(struct scan *s) {
  const char *start = s->at;
  char letter = start[1];
  s->at += 2 + (letter == '\r' && start[2] == '\n');
  if (letter == '\n' || letter == '\r') return;
  if (s->is_python && letter == 'N' && *s->at == '{') {
    s->at += strcspn(s->at, "}\n");
    s->at += *s->at == '}';
    return add_byte(s, HOLE, start);
  }
  if (isdigit((unsigned char)letter) || strchr("xuU", letter)) {
    while (isxdigit((unsigned char)*s->at)) s->at++;
    add_byte(s, HOLE, start);
    return;
  }
  if (s->is_python && !strchr("nrtfv\\'\"", letter)) add_byte(s, '\\', start);
  add_byte(s, (char)(letter == 'n' ? '\n' : strchr("rtfv", letter) ? ' ' : letter), start + 1);
}

static void read_brace(struct scan *s) {
  const char *start = s->at;
  bool is_field = *start == '{' && start[1] != '{';
  s->at += 1 + (!is_field && start[1] == *start);
  for (size_t depth = is_field; depth && *s->at; s->at++) depth += (*s->at == '{') - (*s->at == '}');
  add_byte(s, (char)(is_field ? HOLE : *start), start);
}

static void read_body(struct scan *s, struct span closing, bool is_raw, bool has_fields) {
  while (*s->at && strncmp(s->at, closing.bytes, closing.size) != 0) {
    if (*s->at == '\n' && closing.size == 1) return;
    bool is_escape = *s->at == '\\' && s->at[1];
    if (is_escape && !is_raw) {
      read_escape(s);
    } else if (has_fields && strchr("{}", *s->at)) {
      read_brace(s);
    } else {
      for (const char *end = s->at + 1 + (is_escape && s->is_python && strchr("\\'\"\n", s->at[1]));
           s->at < end; s->at++)
        add_byte(s, *s->at, s->at);
    }
  }
  if (*s->at) s->at += closing.size;
}

static bool has_letter(struct span prefix, char letter) {
  return memchr(prefix.bytes, letter, prefix.size) || memchr(prefix.bytes, toupper(letter), prefix.size);
}

static bool follows_replace(struct span before) {
  static const char call[] = ".replace(";
  return before.size >= strlen(call) && span_is(span_after(before, before.size - strlen(call)), call);
}

static void read_string(struct scan *s, struct span prefix) {
  start_string(s);
  const char *quote = s->at;
  s->is_replaced = follows_replace(span_trim(span_between(s->file.bytes, prefix.bytes)));
  size_t delimiter = strcspn(quote + 1, "( \n");
  if (!s->is_python && prefix.size && span_end(prefix)[-1] == 'R' && quote[1 + delimiter] == '(') {
    SCOPED_FREE char *closing = must_printf(")%.*s\"", (int)delimiter, quote + 1);
    s->at += delimiter + 2;
    read_body(s, (struct span){closing, strlen(closing)}, true, false);
    return;
  }
  struct span closing = {quote, s->is_python && quote[1] == *quote && quote[2] == *quote ? 3 : 1};
  s->at += closing.size;
  read_body(s, closing, s->is_python && has_letter(prefix, 'r'), s->is_python && has_letter(prefix, 'f'));
}

/* A word may be the prefix of a string, and a number may hold apostrophes. */
static void read_word(struct scan *s) {
  const char *start = s->at;
  while (is_name_byte(*s->at) || (*s->at == '\'' && !s->is_python && isdigit((unsigned char)*start))) s->at++;
  struct span word = span_between(start, s->at);
  bool is_prefix = word.size <= 3 && strspn(start, s->is_python ? "rbfuRBFU" : "uULR8") == word.size;
  if (is_prefix && (*s->at == '"' || (*s->at == '\'' && s->is_python)))
    read_string(s, word);
  else
    s->has_operand = true;
}

static void read_punctuation(struct scan *s) {
  char byte = *s->at++;
  if (byte == '\'') { /* a character, in C */
    s->at += *s->at == '\\' && s->at[1] ? 2 : *s->at != '\0';
    s->at += *s->at == '\'';
  }
  s->depth += (byte == '(' || byte == '[' || byte == '{') - (byte == ')' || byte == ']' || byte == '}');
  bool ends_operand = byte == '\n' ? s->is_python && s->depth <= 0 : strchr(";,=?", byte) != NULL;
  if (s->depth < s->chain_depth || (ends_operand && s->depth == s->chain_depth))
    end_chain(s);
  else
    s->has_operand |= !isspace((unsigned char)byte);
  if (s->depth < s->list_depth || byte == ';') end_list(s);
}

static void read_next(struct scan *s) {
  const char *at = s->at;
  if (s->is_python ? *at == '#' : at[0] == '/' && at[1] == '/') {
    s->at = strchrnul(at, '\n');
  } else if (!s->is_python && at[0] == '/' && at[1] == '*') {
    const char *end = strstr(at + 2, "*/");
    s->at = end ? end + 2 : strchr(at, '\0');
  } else if (at[0] == '\\' && (at[1] == '\n' || at[1] == '\r')) {
    s->at += 2 + (at[1] == '\r' && at[2] == '\n');
  } else if (*at == '"' || (*at == '\'' && s->is_python)) {
    read_string(s, (struct span){at, 0});
  } else if (is_name_byte(*at)) {
    read_word(s);
  } else {
    read_punctuation(s);
  }
}

/* The size of what replace() is given, if that stands at `i`. */
static size_t replaced_size(const struct scan *s, const char *text, size_t i) {
  for (size_t j = 0; j < s->replaced.count && j < MAX_REPLACED; j++) {
    const struct buffer *old = &s->literals.items[s->replaced.items[j]].bytes;
    if (text[i] == *old->data && !strncmp(text + i, old->data, old->size)) return old->size;
  }
  return 0;
}

/* Each string also counts with holes for what the file gives to replace(). */
static void add_replaced_copies(struct scan *s) {
  for (size_t index = 0, count = s->replaced.count ? s->literals.count : 0; index < count; index++) {
    const struct traced_text *literal = &s->literals.items[index];
    struct traced_text copy = {0};
    for (size_t i = 0, size; i < literal->bytes.size; i += size ? size : 1) {
      size = replaced_size(s, literal->bytes.data, i);
      traced_add(&copy, (char)(size ? HOLE : literal->bytes.data[i]), literal->offsets.items[i]);
    }
    keep(s, &copy, copy.bytes.size != literal->bytes.size);
  }
}

literal_list literals_read(const char *path, struct span file) {
  struct scan s = {file, file.bytes, .is_python = has_ending(path, PYTHON_FILES)};
  while (*s.at) read_next(&s);
  end_chain(&s);
  end_list(&s);
  add_replaced_copies(&s);
  free(s.replaced.items);
  if (has_ending(path, WHOLE_FILES) ||
      (!s.is_python && (span_holds(file, "__global__") || span_holds(file, "__device__")))) {
    for (size_t i = file.size - span_without_bom(file).size; file.bytes[i]; i++)
      traced_add(&s.run, file.bytes[i], i);
    keep(&s, &s.run, true);
  }
  return s.literals;
}
