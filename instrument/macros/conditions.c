#include "instrument/macros/conditions.h"

#include <string.h>

enum { MAX_DEPTH = 200 };

struct parser {
  const pp_list *tokens;
  size_t at;
  unsigned depth;
  struct guess *guess;
};

static const struct binary {
  const char *spelling;
  char code;
  int precedence;
} binaries[] = {
    {"||", 'o', 1}, {"or", 'o', 1}, {"&&", 'a', 2}, {"and", 'a', 2}, {"|", '|', 3},
    {"^", '^', 4},  {"&", '&', 5},  {"==", '=', 6}, {"!=", '!', 6},  {"<", '<', 7},
    {">", '>', 7},  {"<=", 'l', 7}, {">=", 'g', 7}, {"<<", 'L', 8},  {">>", 'R', 8},
    {"+", '+', 9},  {"-", '-', 9},  {"*", '*', 10}, {"/", '/', 10},  {"%", '%', 10},
};

/* It is unsigned so that it wraps. */
static uint64_t apply(char code, uint64_t a, uint64_t b) {
  bool divides = b && b != UINT64_MAX;
  switch (code) {
    case 'o':
      return a || b;
    case 'a':
      return a && b;
    case '|':
      return a | b;
    case '^':
      return a ^ b;
    case '&':
      return a & b;
    case '=':
      return a == b;
    case '!':
      return a != b;
    case '<':
      return (int64_t)a < (int64_t)b;
    case '>':
      return (int64_t)a > (int64_t)b;
    case 'l':
      return (int64_t)a <= (int64_t)b;
    case 'g':
      return (int64_t)a >= (int64_t)b;
    case 'L':
      return a << b % 64;
    case 'R':
      return (uint64_t)((int64_t)a >> b % 64);
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return divides ? (uint64_t)((int64_t)a / (int64_t)b) : a * b;
    default:
      return divides ? (uint64_t)((int64_t)a % (int64_t)b) : 0;
  }
}

static bool accept(struct parser *parser, const char *spelling) {
  bool is_there = pp_is(parser->tokens, parser->at, spelling);
  parser->at += is_there;
  return is_there;
}

static uint64_t use_guess(struct parser *parser) {
  parser->guess->was_used = true;
  return parser->guess->value;
}

static uint64_t read_number(struct span text) {
  char digits[72] = "";
  for (size_t i = 0, count = 0; i < text.size && count + 1 < sizeof digits; i++)
    if (text.bytes[i] != '\'') digits[count++] = text.bytes[i];
  return strncasecmp(digits, "0b", 2) ? strtoull(digits, NULL, 0) : strtoull(digits + 2, NULL, 2);
}

static uint64_t read_primary(struct parser *parser) {
  if (parser->at >= parser->tokens->count) return 0;
  const struct pp_token *token = &parser->tokens->items[parser->at++];
  if (token->kind == PP_NUMBER) return read_number(token->text);
  if (token->kind != PP_WORD) return use_guess(parser);
  if (!accept(parser, "(")) return span_is(token->text, "true");
  while (parser->at < parser->tokens->count && !accept(parser, ")")) parser->at++;
  return use_guess(parser);
}

static uint64_t read_expression(struct parser *parser, int precedence);

static uint64_t read_unary(struct parser *parser) {
  enum { UNARY = 11 };
  if (accept(parser, "!") || accept(parser, "not")) return !read_expression(parser, UNARY);
  if (accept(parser, "~")) return ~read_expression(parser, UNARY);
  if (accept(parser, "-")) return -read_expression(parser, UNARY);
  if (accept(parser, "+")) return read_expression(parser, UNARY);
  if (!accept(parser, "(")) return read_primary(parser);
  uint64_t value = read_expression(parser, 0);
  accept(parser, ")");
  return value;
}

static const struct binary *accept_binary(struct parser *parser, int precedence) {
  for (size_t i = 0; i < LENGTH(binaries); i++)
    if (binaries[i].precedence >= precedence && accept(parser, binaries[i].spelling)) return &binaries[i];
  return NULL;
}

static uint64_t read_expression(struct parser *parser, int precedence) {
  if (parser->depth == MAX_DEPTH) return use_guess(parser);
  parser->depth++;
  uint64_t value = read_unary(parser);
  for (const struct binary *binary; (binary = accept_binary(parser, precedence));)
    value = apply(binary->code, value, read_expression(parser, binary->precedence + 1));
  if (!precedence && accept(parser, "?")) {
    uint64_t first = read_expression(parser, 0);
    accept(parser, ":");
    uint64_t second = read_expression(parser, 0);
    value = value ? first : second;
  }
  parser->depth--;
  return value;
}

bool condition_holds(const pp_list *tokens, struct guess *guess) {
  return read_expression(&(struct parser){.tokens = tokens, .guess = guess}, 0);
}
