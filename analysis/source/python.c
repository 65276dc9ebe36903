#include "analysis/source/python.h"

#include <ctype.h>
#include <string.h>

#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/text/ascii.h"

static bool is_quote(char c) {
  return c == '"' || c == '\'';
}

/* Takes a string off the front of `*rest`, and gives what it holds. */
static struct span take_string(struct span *rest) {
  const char quotes[] = {*rest->bytes, *rest->bytes, *rest->bytes, 0};
  const char *closer = span_starts_with(*rest, quotes) ? quotes : quotes + 2;
  struct span text = span_after(*rest, strlen(closer));
  size_t size = 0;
  while (size < text.size && !span_starts_with(span_after(text, size), closer) &&
         (closer == quotes || !ends_line(text.bytes[size])))
    size += span_starts_with(span_after(text, size), "\\\r\n") ? 3 : text.bytes[size] == '\\' ? 2 : 1;
  if (size > text.size) size = text.size;
  *rest = span_after(text, size);
  if (span_starts_with(*rest, closer)) *rest = span_after(*rest, strlen(closer));
  return (struct span){text.bytes, size};
}

static struct span take_comment(struct span *rest) {
  struct span comment = {rest->bytes, 0};
  while (comment.size < rest->size && !ends_line(rest->bytes[comment.size])) comment.size++;
  *rest = span_after(*rest, comment.size);
  return comment;
}

struct blanked_text python_blank(const char *text, size_t size, enum blanking blanking) {
  char *copy = memcpy(must_calloc(size + 1, 1), text, size);
  for (struct span rest = {text, size}; rest.size;) {
    bool is_comment = *rest.bytes == '#';
    if (!is_comment && !is_quote(*rest.bytes)) {
      rest = span_after(rest, 1);
      continue;
    }
    struct span hidden = is_comment ? take_comment(&rest) : take_string(&rest);
    for (size_t i = 0; (is_comment || blanking == BLANK_COMMENTS_AND_LITERALS) && i < hidden.size; i++)
      if (!ends_line(hidden.bytes[i])) copy[hidden.bytes - text + i] = ' ';
  }
  return (struct blanked_text){lines_split(text, size), lines_split(copy, size), copy, true};
}

/* ---- Statements ---- */

static bool is_no_cover(struct span comment) {
  SCOPED(buffer_free) struct buffer letters = {0};
  for (size_t i = 0; i < comment.size; i++)
    if (!strchr(" \t:", comment.bytes[i]))
      buffer_printf(&letters, "%c", tolower((unsigned char)comment.bytes[i]));
  return strstr(must_text(&letters), "#pragmanocover");
}

/* Takes all up to the end of a logical line, and says if a comment in it excludes it. */
static bool take_logical_line(struct span *rest) {
  bool is_excluded = false;
  for (int depth = 0; rest->size && (depth > 0 || !ends_line(*rest->bytes));) {
    char c = *rest->bytes;
    depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    if (c == '#')
      is_excluded |= is_no_cover(take_comment(rest));
    else if (is_quote(c))
      take_string(rest);
    else
      *rest = span_after(*rest, span_starts_with(*rest, "\\\r\n") ? 3 : c == '\\' && rest->size > 1 ? 2 : 1);
  }
  return is_excluded;
}

static void read_statements(struct python_outline *outline, struct span text) {
  struct span rest = span_without_bom(text);
  while (rest.size) {
    const char *start = rest.bytes;
    bool is_excluded = take_logical_line(&rest);
    struct span line = {outline->without_comments.copy + (start - text.bytes), (size_t)(rest.bytes - start)};
    if (rest.size) rest = span_after(rest, 1);
    struct span written = span_trim(line);
    if (!written.size) continue;
    const char *feed = memrchr(line.bytes, '\f', (size_t)(written.bytes - line.bytes)); /* it is no indent */
    size_t at = (size_t)(written.bytes - outline->without_comments.copy);
    LIST_ADD(&outline->statements,
             (struct python_statement){written,
                                       {outline->without_strings.copy + at, written.size},
                                       lines_number_at(&outline->without_comments.code, written.bytes),
                                       (uint32_t)(written.bytes - (feed ? feed + 1 : line.bytes)),
                                       .is_excluded = is_excluded});
  }
}

struct span python_defined_name(const struct python_statement *statement) {
  struct span rest = statement->code;
  return span_is(take_token(&rest), "def") ? take_token(&rest) : (struct span){rest.bytes, 0};
}

/* What a name in a file stands for. */
enum role { ROLE_NONE, ROLE_COMPILER, ROLE_JIT };

static bool is_compiler(const struct map *roles, struct span name) {
  return token_is_one_of(name, (const char *[]){"triton", "gluon", "cuda", NULL}) ||
         map_get(roles, hash_span(name)) == ROLE_COMPILER;
}

/* As in `import triton as t` and `from numba.cuda import jit as kernel`. */
static void note_import(struct map *roles, struct span rest) {
  struct span previous = take_token(&rest);
  if (!span_is(previous, "import") && !span_is(previous, "from")) return;
  bool is_from_compiler = false;
  enum role role = ROLE_NONE;
  for (struct span token; (token = take_token(&rest)).size; previous = token) {
    if (span_is(token, "as")) continue;
    if (!span_is(previous, "as"))
      role = is_compiler(roles, token)                   ? ROLE_COMPILER
             : is_from_compiler && span_is(token, "jit") ? ROLE_JIT
                                                         : ROLE_NONE;
    is_from_compiler |= role == ROLE_COMPILER;
    if (role) must(map_set(roles, hash_span(token), role));
  }
}

/* Takes a dotted name, and says if it is a compiler's `jit`. */
static bool take_jit(const struct map *roles, struct span *rest) {
  struct span name = take_token(rest);
  bool is_jit = map_get(roles, hash_span(name)) == ROLE_JIT, is_compilers = false;
  while (span_starts_with(*rest, ".")) {
    is_compilers |= is_compiler(roles, name);
    take_token(rest);
    name = take_token(rest);
    is_jit = is_compilers && span_is(name, "jit");
  }
  return is_jit;
}

/* Numba also makes device code of a ufunc with target="cuda", and of a reduction's combiner. */
static bool is_cuda_ufunc(struct span decorator) {
  return span_holds(decorator, "cuda.reduce") ||
         (span_holds(decorator, "vectorize(") && span_holds(decorator, "cuda"));
}

static void read_roles(const struct python_outline *outline, struct map *roles) {
  EACH(statement, &outline->statements) note_import(roles, statement->code);
}

static void read_decorators(struct python_outline *outline) {
  SCOPED(map_free) struct map roles = {0};
  read_roles(outline, &roles);
  bool is_jit = false, is_excluded = false;
  EACH(statement, &outline->statements) {
    struct span rest = statement->code;
    statement->is_excluded |= is_excluded;
    statement->is_kernel = is_jit && python_defined_name(statement).size;
    bool is_decorator = span_is(take_token(&rest), "@");
    is_jit = is_decorator && (is_jit || take_jit(&roles, &rest) || is_cuda_ufunc(statement->text));
    is_excluded = is_decorator && statement->is_excluded;
  }
}

static void read_blocks(struct python_outline *outline) {
  SCOPED_FREE LIST(struct python_statement *) open = {0};
  EACH(statement, &outline->statements) {
    while (open.count && open.items[open.count - 1]->indent >= statement->indent)
      open.items[--open.count]->end = (size_t)(statement - outline->statements.items);
    statement->is_excluded |= open.count && open.items[open.count - 1]->is_excluded;
    statement->end = outline->statements.count;
    LIST_ADD(&open, statement);
  }
}

struct python_outline python_outline(struct span text) {
  struct python_outline outline = {
      .without_comments = python_blank(text.bytes, text.size, BLANK_COMMENTS),
      .without_strings = python_blank(text.bytes, text.size, BLANK_COMMENTS_AND_LITERALS)};
  read_statements(&outline, text);
  read_decorators(&outline);
  read_blocks(&outline);
  return outline;
}

void python_outline_free(struct python_outline *outline) {
  free(outline->statements.items);
  blanked_text_free(&outline->without_comments);
  blanked_text_free(&outline->without_strings);
}

/* Like take_token, but a string is one, and `*held` is what it holds. */
static struct span take_whole_token(struct span *rest, struct span *held) {
  struct span token = take_token(rest);
  *held = (struct span){token.bytes, 0};
  if (!token.size || !is_quote(*token.bytes)) return token;
  *rest = span_between(token.bytes, span_end(*rest));
  *held = take_string(rest);
  return span_between(token.bytes, rest->bytes);
}

uint64_t python_meaning(const struct python_statement *statement) {
  uint64_t hash = 0;
  struct span rest = statement->text, held;
  for (struct span token; (token = take_whole_token(&rest, &held)).size;)
    if (!span_is(token, "\\")) hash = hash_more(hash, token.bytes, token.size);
  return hash;
}

/* ---- Kernels ---- */

static bool is_docstring(const struct python_statement *statement) {
  struct span rest = statement->text, held, token = take_whole_token(&rest, &held);
  if (span_is(token, "r")) token = take_whole_token(&rest, &held);
  return token.size && is_quote(*token.bytes) && !rest.size;
}

/* As in `kernel = triton.jit(function)` and `cuda.jit(device=True)(function)`. */
static void note_wrapped(const struct map *roles, struct span rest, struct map *wrapped) {
  while (span_trim(rest).size) {
    if (!take_jit(roles, &rest)) continue;
    struct span call = rest, previous = {"", 0};
    int depth = 0;
    for (struct span token; (token = take_token(&call)).size && (depth || span_is(token, "("));
         previous = token) {
      if (depth == 1 && span_is(previous, "(")) must(map_set(wrapped, hash_span(token), true));
      depth += span_is(token, "(") - span_is(token, ")");
    }
    rest = call;
  }
}

static struct body body_of(const struct python_outline *outline, const struct python_statement *head) {
  const struct python_statement *last = &outline->statements.items[head->end - 1];
  const char *copy = outline->without_comments.copy, *end = span_end(last->text);
  struct body body = {head->line, lines_number_at(&outline->without_comments.code, end - 1),
                      .is_device_only = true, .start = (size_t)(head->text.bytes - copy),
                      .end = (size_t)(end - copy)};
  for (const struct python_statement *each = head; each <= last; each++) {
    uint64_t facts[] = {python_meaning(each), each->indent - head->indent};
    if (!each->is_excluded && !is_docstring(each)) body.hash = hash_more(body.hash, facts, sizeof facts);
  }
  return body;
}

static void add_bodies_in_strings(const struct python_outline *outline, struct span rest, body_list *bodies) {
  for (struct span held; take_whole_token(&rest, &held).size;) {
    if (!span_holds(held, "__global__") && !span_holds(held, "__device__")) continue;
    uint32_t above = lines_number_at(&outline->without_comments.code, held.bytes) - 1;
    size_t before = (size_t)(held.bytes - outline->without_comments.copy);
    SCOPED_FREE body_list inner = bodies_find(held.bytes, held.size, SIZE_MAX);
    EACH(body, &inner)
      LIST_ADD(bodies, (struct body){above + body->line, above + body->last_line, body->hash, true,
                                     before + body->start, before + body->end});
  }
}

/* Other files' CUDA C++ is for nvcc, and is reported where it is written to. */
static bool may_use_nvrtc(struct span code) {
  static const char *const signs[] = {"nvrtc",     "RawKernel",       "RawModule",
                                      "cuda.core", "_compile_kernel", "CUSource"};
  for (size_t i = 0; i < LENGTH(signs); i++)
    if (span_holds(code, signs[i])) return true;
  return false;
}

body_list python_find_kernels(const char *text, size_t size) {
  body_list bodies = {0};
  struct span whole = {text, size};
  if (!span_holds(whole, "jit") && !is_cuda_ufunc(whole) && !may_use_nvrtc(whole)) return bodies;
  SCOPED(python_outline_free) struct python_outline outline = python_outline(whole);
  SCOPED(map_free) struct map roles = {0}, wrapped = {0};
  read_roles(&outline, &roles);
  EACH(statement, &outline.statements)
    if (*statement->code.bytes != '@') note_wrapped(&roles, statement->code, &wrapped);
  bool has_strings = may_use_nvrtc((struct span){outline.without_strings.copy, size});
  for (size_t i = 0; i < outline.statements.count; i++) {
    const struct python_statement *statement = &outline.statements.items[i];
    struct span name = python_defined_name(statement);
    if (statement->is_kernel || (name.size && map_get(&wrapped, hash_span(name)))) {
      if (!statement->is_excluded) LIST_ADD(&bodies, body_of(&outline, statement));
      i = statement->end - 1;
    } else if (has_strings && !is_docstring(statement)) {
      add_bodies_in_strings(&outline, statement->text, &bodies);
    }
  }
  return bodies;
}
