#include "instrument/ptx/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct cursor {
  const char *at, *end;
  uint32_t inline_asm, asm_count;
};

bool ptx_is(const struct ptx_statement *statement, const char *name) {
  struct span opcode = statement->opcode;
  if (statement->kind != PTX_INSTRUCTION || !opcode.size || *opcode.bytes != *name) return false;
  size_t length = strlen(name);
  return opcode.size >= length && !memcmp(opcode.bytes, name, length) &&
         (opcode.size == length || opcode.bytes[length] == '.');
}

bool ptx_is_jump(const struct ptx_statement *statement) {
  return ptx_is(statement, "bra") || ptx_is(statement, "brx");
}

bool ptx_has_instruction(const struct ptx_function *function, const char *name) {
  for (size_t i = 0; i < function->count; i++)
    if (ptx_is(&function->statements[i], name)) return true;
  return false;
}

struct span ptx_head_value(const struct ptx_function *function, const char *directive) {
  struct span rest = function->head;
  while (rest.size && !span_is(ptx_next_word(&rest), directive)) continue;
  return ptx_next_word(&rest);
}

static struct span between(const char *begin, const char *end) {
  return (struct span){begin, (size_t)(end - begin)};
}

static bool is_word_byte(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.';
}

struct span ptx_next_operand(struct span *rest) {
  if (!rest->size) return *rest;
  const char *at = rest->bytes;
  const char *end = at + rest->size;
  for (int depth = 0; at < end && (depth || *at != ','); at++)
    depth += (*at == '{' || *at == '[' || *at == '(') - (*at == '}' || *at == ']' || *at == ')');
  struct span operand = span_trim(between(rest->bytes, at));
  *rest = between(at < end ? at + 1 : end, end);
  return operand;
}

struct span ptx_next_word(struct span *rest) {
  if (!rest->size) return *rest;
  const char *at = rest->bytes;
  const char *end = at + rest->size;
  while (at < end && !is_word_byte(*at)) at++;
  const char *start = at;
  while (at < end && is_word_byte(*at)) at++;
  *rest = between(at, end);
  return between(start, at);
}

struct span ptx_operand(const struct ptx_statement *statement, unsigned index) {
  struct span rest = statement->operands;
  while (index--) ptx_next_operand(&rest);
  return ptx_next_operand(&rest);
}

/* call [(result),] callee [, (arguments)] [, prototype] */
struct span ptx_callee(const struct ptx_statement *call) {
  return ptx_operand(call, call->operands.size && *call->operands.bytes == '(');
}

bool ptx_number(struct span span, uint32_t *number) {
  if (!span.size || !(isdigit((unsigned char)*span.bytes) || *span.bytes == '-')) return false;
  char *end = NULL;
  *number = (uint32_t)strtoull(span.bytes, &end, 0);
  return end == span.bytes + span.size;
}

static const char *find_or_end(const struct cursor *cursor, const char *from, const char *text) {
  const char *found = memmem(from, (size_t)(cursor->end - from), text, strlen(text));
  return found ? found + strlen(text) : cursor->end;
}

static bool looks_at(const struct cursor *cursor, const char *text) {
  return !strncmp(cursor->at, text, strlen(text));
}

static void skip_blanks(struct cursor *cursor) {
  while (cursor->at < cursor->end) {
    if ((unsigned char)*cursor->at <= ' ') {
      cursor->at++;
    } else if (cursor->at[0] == '/' && cursor->at[1] == '/') {
      if (looks_at(cursor, "// begin inline asm")) cursor->inline_asm = ++cursor->asm_count;
      if (looks_at(cursor, "// end inline asm")) cursor->inline_asm = 0;
      cursor->at = find_or_end(cursor, cursor->at, "\n");
    } else if (cursor->at[0] == '/' && cursor->at[1] == '*') {
      cursor->at = find_or_end(cursor, cursor->at + 2, "*/");
    } else {
      break;
    }
  }
}

/* A word, a string or one character; empty at the end. */
static struct span next_token(struct cursor *cursor) {
  skip_blanks(cursor);
  const char *start = cursor->at;
  const char *at = start;
  if (at == cursor->end) return between(at, at);
  if (*at == '"') {
    for (at++; at < cursor->end && *at != '"' && *at != '\n';)
      at += *at == '\\' && at + 1 < cursor->end ? 2 : 1;
    at += at < cursor->end;
  } else {
    while (is_word_byte(*at) || (at > start && at[0] == ':' && at[1] == ':')) at += *at == ':' ? 2 : 1;
    at += at == start;
  }
  cursor->at = at;
  return between(start, at);
}

/* statement = label ":" | ".loc" rest-of-line | ["@" ["!"] predicate] opcode operands ";" */
static struct ptx_statement read_statement(struct cursor *cursor, struct span first) {
  struct ptx_statement statement = {.inline_asm = cursor->inline_asm, .opcode = first};
  if (*first.bytes == '@') {
    if (span_is(next_token(cursor), "!")) next_token(cursor);
    statement.guard = between(first.bytes, cursor->at);
    statement.opcode = next_token(cursor);
  }
  const char *operands = cursor->at;
  statement.kind = *first.bytes == '.' ? PTX_DIRECTIVE : PTX_INSTRUCTION;
  if (span_is(first, ".loc")) {
    cursor->at = find_or_end(cursor, operands, "\n");
  } else {
    struct span token = next_token(cursor);
    if (span_is(token, ":"))
      statement.kind = PTX_LABEL;
    else
      while (token.size && *token.bytes != ';') token = next_token(cursor);
    statement.operands = span_trim(between(operands, token.bytes));
  }
  statement.whole = between(first.bytes, cursor->at);
  return statement;
}

static bool read_body(struct cursor *cursor, struct ptx *ptx, struct ptx_function *function) {
  size_t depth = 0;
  const char *scope = NULL;
  for (struct span token; (token = next_token(cursor)).size;) {
    if (*token.bytes == '{') {
      if (!depth++) scope = token.bytes;
    } else if (*token.bytes == '}' && !depth--) {
      function->end = token.bytes;
      return true;
    } else if (*token.bytes != '}' && *token.bytes != ';') {
      struct ptx_statement statement = read_statement(cursor, token);
      statement.scope = depth ? scope : token.bytes;
      LIST_ADD(&ptx->statements, statement);
      function->count++;
    }
  }
  return false;
}

/* function = [linkage] (".entry" | ".func") {attribute | "(" ... ")"} name ... (";" | "{" body "}") */
static bool read_function(struct cursor *cursor, struct ptx *ptx, struct span linkage, struct span keyword) {
  struct ptx_function function = {.is_kernel = span_is(keyword, ".entry"),
                                  .is_weak = span_is(linkage, ".weak"),
                                  .is_visible = span_is(linkage, ".visible")};
  int depth = 0;
  bool in_pragma = false;
  for (struct span token; (token = next_token(cursor)).size;) {
    if (*token.bytes == '{') {
      function.head =
          between(function.is_weak || function.is_visible ? linkage.bytes : keyword.bytes, token.bytes);
      if (!function.name.size || !read_body(cursor, ptx, &function)) return false;
      LIST_ADD(&ptx->functions, function);
      return true;
    }
    if (*token.bytes == ';' && !in_pragma) {
      if (function.is_kernel) LIST_ADD(&ptx->outside_kernels, function.name);
      return true;
    }
    in_pragma = span_is(token, ".pragma") || (in_pragma && *token.bytes != ';');
    depth += (*token.bytes == '(') - (*token.bytes == ')');
    if (!depth && !function.name.size && *token.bytes != '.' && is_word_byte(*token.bytes))
      function.name = token;
  }
  return false;
}

bool ptx_read(const char *text, size_t size, struct ptx *ptx, struct error *error) {
  *ptx = (struct ptx){.text = text, .size = size};
  if (size > PTX_MAX_BYTES) return failure(error, "its PTX is larger than %zu MiB", PTX_MAX_BYTES >> 20);
  struct cursor cursor = {.at = text, .end = text + size};
  if (!span_is(next_token(&cursor), ".version")) return failure(error, "its device code is not PTX");
  for (struct span previous = {0}, token; (token = next_token(&cursor)).size; previous = token) {
    if (span_is(previous, ".target") && !strncmp(token.bytes, "sm_", 3))
      ptx->target = (unsigned)strtoul(token.bytes + 3, NULL, 10);
    ptx->is_for_debugger |= !ptx->declarations && span_is(token, "debug");
    if (span_is(previous, ".address_size") && !ptx->declarations && !ptx->functions.count)
      ptx->declarations = cursor.at;
    if ((span_is(token, ".entry") || span_is(token, ".func")) &&
        !read_function(&cursor, ptx, previous, token))
      return failure(error, "a function in its PTX does not end");
  }
  for (size_t i = 0, first = 0; i < ptx->functions.count && ptx->statements.count; i++) {
    ptx->functions.items[i].statements = ptx->statements.items + first;
    first += ptx->functions.items[i].count;
  }
  return (ptx->target && ptx->declarations) || failure(error, "its PTX names no target");
}

void ptx_free(struct ptx *ptx) {
  free(ptx->functions.items);
  free(ptx->statements.items);
  free(ptx->outside_kernels.items);
  *ptx = (struct ptx){0};
}
