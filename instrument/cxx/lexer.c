#include "instrument/cxx/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/hash.h"
#include "common/map.h"

/* Words are separated by spaces. */
static const struct {
  uint32_t symbol;
  const char *words;
  const char *cxx_words; /* in C these are names */
  const char *c23_words; /* and these were until C23 */
} keywords[] = {
    {S_LITERAL, "true false nullptr __null", "", ""},
    {S_AND, "", "and", ""},
    {S_OR, "", "or", ""},
    {'!', "", "not", ""},
    {S_COMPARE, "", "not_eq", ""},
    {S_ASSIGN, "", "and_eq or_eq xor_eq", ""},
    {S_OTHER_OPERATOR, "", "bitand bitor xor compl", ""},
    {K_ACCESS, "", "public private protected", ""},
    {K_ALIAS, "typedef", "using", ""},
    {K_ASM, "asm __asm __asm__", "", ""},
    {K_ATTRIBUTE, "__attribute__ __attribute _Alignas __declspec", "", "alignas"},
    {K_AUTO, "auto __auto_type", "", ""},
    {K_BREAK, "break", "", ""},
    {K_BUILTIN_TYPE, "void bool _Bool char short int long float double signed unsigned wchar_t __int128", "",
     ""},
    {K_CASE, "case", "", ""},
    {K_CAST, "", "static_cast const_cast reinterpret_cast dynamic_cast", ""},
    {K_CATCH, "", "catch", ""},
    {K_CLASS, "struct union", "class", ""},
    {K_CONST, "const", "", ""},
    {K_CONSTEVAL, "", "consteval", ""},
    {K_CONSTEXPR, "", "constinit", "constexpr"},
    {K_CONTINUE, "continue", "", ""},
    {K_DECLTYPE, "__decltype typeof __typeof __typeof__ __typeof_unqual__ _Atomic _BitInt", "decltype",
     "typeof_unqual"},
    {K_DEFAULT, "default", "", ""},
    {K_DO, "do", "", ""},
    {K_ELSE, "else", "", ""},
    {K_ENUM, "enum", "", ""},
    {K_EXTERN, "extern", "", ""},
    {K_FOR, "for", "", ""},
    {K_GOTO, "goto", "", ""},
    {K_IF, "if", "", ""},
    {K_LOCAL_LABEL, "__label__", "", ""},
    {K_NAMESPACE, "", "namespace", ""},
    {K_NEW, "", "new delete", ""},
    {K_NOEXCEPT, "", "noexcept explicit", ""},
    {K_OPERATOR, "", "operator", ""},
    {K_QUALIFIER,
     "volatile __volatile__ register inline __inline __inline__ __restrict __restrict__ __extension__ "
     "_Noreturn "
     "_Complex",
     "typename mutable virtual friend", ""},
    {K_REQUIRES, "", "requires", ""},
    {K_RETURN, "return", "co_return", ""},
    {K_STATIC, "static __thread _Thread_local", "", "thread_local"},
    {K_STATIC_ASSERT, "_Static_assert", "", "static_assert"},
    {K_SUSPEND, "", "co_await", ""},
    {K_SWITCH, "switch", "", ""},
    {K_TEMPLATE, "", "template", ""},
    {K_THROW, "", "throw", ""},
    {K_TRY, "", "try", ""},
    {K_UNEVALUATED,
     "sizeof _Alignof __alignof __alignof__ __builtin_assume __assume __builtin_constant_p "
     "__builtin_offsetof __builtin_object_size __builtin_types_compatible_p",
     "typeid", "alignof"},
    {K_WHILE, "while", "", ""},
    {K_YIELD, "", "co_yield", ""},
};

/* Longest first. */
static const struct {
  const char *text;
  uint32_t symbol;
} punctuators[] = {
    {"<<<", S_LAUNCH},
    {"<<=", S_ASSIGN},
    {">>=", S_ASSIGN},
    {"<=>", S_COMPARE},
    {"...", S_ELLIPSIS},
    {"->*", S_OTHER_OPERATOR},
    {"::", S_SCOPE},
    {"->", S_ARROW},
    {"&&", S_AND},
    {"||", S_OR},
    {"==", S_COMPARE},
    {"!=", S_COMPARE},
    {"<=", S_COMPARE},
    {">=", S_COMPARE},
    {"++", S_STEP},
    {"--", S_STEP},
    {"<<", S_OTHER_OPERATOR},
    {"+=", S_ASSIGN},
    {"-=", S_ASSIGN},
    {"*=", S_ASSIGN},
    {"/=", S_ASSIGN},
    {"%=", S_ASSIGN},
    {"&=", S_ASSIGN},
    {"|=", S_ASSIGN},
    {"^=", S_ASSIGN},
    {"<%", '{'},
    {"%>", '}'},
    {"<:", '['},
    {":>", ']'},
};

struct lexer {
  struct tokens *tokens;
  const char *at, *end;
  uint32_t file, line;
  struct map words, files;
  LIST(uint32_t) open_brackets;
};

static bool is_word_byte(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '\\' || (c & 0x80);
}

static bool starts_with(const char *text, const char *start) {
  return !strncmp(text, start, strlen(start));
}

static const char *line_end(const struct lexer *lexer, const char *at) {
  const char *end = memchr(at, '\n', (size_t)(lexer->end - at));
  return end ? end : lexer->end;
}

static void pass_lines_until(struct lexer *lexer, const char *end) {
  for (; lexer->at < end; lexer->at++) lexer->line += *lexer->at == '\n';
}

static void add_token(struct lexer *lexer, const char *end, uint32_t symbol) {
  struct token token = {(uint32_t)(lexer->at - lexer->tokens->text),
                        (uint32_t)(end - lexer->at),
                        symbol,
                        0,
                        lexer->file,
                        lexer->line,
                        lexer->line,
                        (uint32_t)lexer->tokens->list.count};
  LIST_ADD(&lexer->tokens->list, token);
  if (symbol == S_LITERAL || symbol == S_DIRECTIVE) pass_lines_until(lexer, end);
  lexer->at = end;
}

/* Returns what follows the closing quote. */
static const char *unescape_file_name(const char *at, const char *end, struct buffer *name) {
  for (; at < end && *at != '"'; at++) {
    char c = *at;
    if (c == '\\' && end - at > 3 && isdigit((unsigned char)at[1])) {
      c = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
      at += 3;
    } else if (c == '\\' && end - at > 1) {
      c = *++at == 'n' ? '\n' : *at;
    }
    buffer_add(name, &c, 1);
  }
  return at < end ? at + 1 : end;
}

/* marker = "#" line '"' file '"' flag*. Only a file's first marker says whether it is a system header:
 * later ones also have the flag where a system header's macro is expanded. */
static void read_line_marker(struct lexer *lexer, const char *at, const char *end) {
  lexer->line = (uint32_t)strtoul(at, NULL, 10) - 1;
  const char *quote = memchr(at, '"', (size_t)(end - at));
  if (!quote) return;
  struct buffer name = {0};
  const char *flags = unescape_file_name(quote + 1, end, &name);
  uint64_t key = hash_bytes(quote, (size_t)(flags - quote));
  uint32_t renames =
      memchr(flags, '1', (size_t)(end - flags)) ? 0 : token_file_holder(lexer->tokens, lexer->file);
  if (!(lexer->file = (uint32_t)map_get(&lexer->files, key))) {
    bool system = memchr(flags, '3', (size_t)(end - flags));
    LIST_ADD(&lexer->tokens->files,
             (struct token_file){must_strdup(buffer_text(&name)), .system = system, .renames = renames});
    must(map_set(&lexer->files, key, lexer->file = (uint32_t)lexer->tokens->files.count - 1));
  }
  buffer_free(&name);
}

static bool governs_floating_point(const char *directive) {
  return starts_with(directive, "pragma STDC ") || starts_with(directive, "pragma clang fp ") ||
         starts_with(directive, "pragma float_control");
}

/* Text goes after an OpenMP directive, and after a pragma that works only at a block's start, which therefore
 * becomes part of the "{". That text must not land in front of a "#". */
static void extend_last_token(struct lexer *lexer, const char *directive, const char *end) {
  struct token *last = &lexer->tokens->list.items[lexer->tokens->list.count - 1];
  const char *start = lexer->tokens->text + last->offset;
  bool ends_in_pragma = last->symbol == S_DIRECTIVE || (*start == '{' && last->length > 1);
  if (end == lexer->end) return;
  if (isdigit((unsigned char)*directive) ? ends_in_pragma
                                         : *start == '{' && governs_floating_point(directive))
    last->length = (uint32_t)(end + 1 - start);
  else if (*start == '{' && start + last->length == lexer->at)
    last->length = 1;
}

static void read_directive(struct lexer *lexer) {
  const char *end = line_end(lexer, lexer->at);
  const char *at = lexer->at + 1 + strspn(lexer->at + 1, " \t");
  if (starts_with(at, "line ")) at += strlen("line ");
  if (isdigit((unsigned char)*at)) read_line_marker(lexer, at, end);
  extend_last_token(lexer, at, end);
  if (starts_with(at, "pragma GCC target")) lexer->tokens->files.items[lexer->file].sets_target = true;
  if (starts_with(at, "pragma omp ") || starts_with(at, "pragma acc "))
    add_token(lexer, end < lexer->end ? end + 1 : end, S_DIRECTIVE);
  else
    lexer->at = end;
}

static const char *skip_word(const char *at) {
  while (is_word_byte(*at)) at++;
  return at;
}

static const char *skip_quoted(const struct lexer *lexer, const char *at) {
  char quote = *at++;
  while (at < lexer->end && *at != quote && *at != '\n') at += *at == '\\' && at + 1 < lexer->end ? 2 : 1;
  return at < lexer->end && *at == quote ? skip_word(at + 1) : at;
}

/* raw = '"' delimiter "(" anything ")" delimiter '"' */
static const char *skip_raw_string(const struct lexer *lexer, const char *quote) {
  char closing[20] = ")";
  size_t length = 0;
  while (length <= 16 && quote[1 + length] && quote[1 + length] != '(') length++;
  if (length > 16) return skip_quoted(lexer, quote);
  memcpy(closing + 1, quote + 1, length);
  closing[length + 1] = '"';
  const char *found = memmem(quote, (size_t)(lexer->end - quote), closing, length + 2);
  return found ? skip_word(found + length + 2) : lexer->end;
}

static const char *skip_number(const char *at) {
  for (at++;; at++) {
    bool sign = (*at == '+' || *at == '-') && strchr("eEpP", at[-1]);
    if (!is_word_byte(*at) && *at != '.' && !sign && !(*at == '\'' && is_word_byte(at[1]))) return at;
  }
}

/* Returns `at` if none starts there. */
static const char *skip_literal(const struct lexer *lexer, const char *at) {
  if (isdigit((unsigned char)*at) || (*at == '.' && isdigit((unsigned char)at[1]))) return skip_number(at);
  const char *quote = at;
  while (*quote == 'u' || *quote == 'U' || *quote == 'L' || *quote == '8' || *quote == 'R') quote++;
  if (*quote != '"' && *quote != '\'') return at;
  return *quote == '"' && quote > at && quote[-1] == 'R' ? skip_raw_string(lexer, quote)
                                                         : skip_quoted(lexer, quote);
}

const char *skip_word_or_literal(const char *at, const char *end) {
  const char *after = skip_literal(&(struct lexer){.end = end}, at);
  return after == at ? skip_word(at) : after;
}

static void read_word(struct lexer *lexer) {
  const char *end = skip_word(lexer->at);
  size_t length = (size_t)(end - lexer->at);
  uint64_t key = hash_bytes(lexer->at, length);
  uint32_t symbol = (uint32_t)map_get(&lexer->words, key);
  if (!symbol) must(map_set(&lexer->words, key, symbol = lexer->tokens->symbol_count++));
  add_token(lexer, end, symbol);
}

static void read_punctuator(struct lexer *lexer) {
  const char *at = lexer->at;
  bool may_be_longer = at[1] && strchr("<>=.:&|+-%", at[1]) && !starts_with(at, "<::");
  for (size_t i = 0; may_be_longer && i < LENGTH(punctuators); i++) {
    if (*at != *punctuators[i].text || !starts_with(at, punctuators[i].text)) continue;
    add_token(lexer, at + strlen(punctuators[i].text), punctuators[i].symbol);
    return;
  }
  add_token(lexer, at + 1, (uint32_t)*at);
}

static void skip_block_comment(struct lexer *lexer) {
  const char *end = memmem(lexer->at + 2, (size_t)(lexer->end - lexer->at - 2), "*/", 2);
  pass_lines_until(lexer, end ? end + 2 : lexer->end);
}

static void read_next(struct lexer *lexer) {
  const char *at = lexer->at, *literal_end = skip_literal(lexer, at);
  if ((unsigned char)*at <= ' ')
    pass_lines_until(lexer, at + 1);
  else if (*at == '#')
    read_directive(lexer);
  else if (literal_end != at)
    add_token(lexer, literal_end, S_LITERAL);
  else if (is_word_byte(*at))
    read_word(lexer);
  else if (at[0] == '/' && at[1] == '/')
    lexer->at = line_end(lexer, at);
  else if (at[0] == '/' && at[1] == '*')
    skip_block_comment(lexer);
  else
    read_punctuator(lexer);
}

static bool match_brackets(struct lexer *lexer) {
  struct token *list = lexer->tokens->list.items;
  for (uint32_t i = 0; i < lexer->tokens->list.count; i++) {
    uint32_t symbol = list[i].symbol;
    if (symbol == '(' || symbol == '[' || symbol == '{') LIST_ADD(&lexer->open_brackets, i);
    if (symbol != ')' && symbol != ']' && symbol != '}') continue;
    if (!lexer->open_brackets.count) return false;
    uint32_t open = lexer->open_brackets.items[--lexer->open_brackets.count];
    if (list[open].symbol != (symbol == ')' ? '(' : symbol == ']' ? '[' : '{')) return false;
    list[open].partner = i;
    list[i].partner = open;
  }
  return !lexer->open_brackets.count;
}

static void learn_words(const char *word, uint32_t symbol, struct map *words) {
  for (; *word; word += strspn(word, " ")) {
    size_t length = strcspn(word, " ");
    must(map_set(words, hash_bytes(word, length), symbol));
    word += length;
  }
}

static void learn_keywords(enum language language, struct map *words) {
  for (size_t i = 0; i < LENGTH(keywords); i++) {
    learn_words(keywords[i].words, keywords[i].symbol, words);
    if (!language_is_c(language)) learn_words(keywords[i].cxx_words, keywords[i].symbol, words);
    if (language != LANGUAGE_C) learn_words(keywords[i].c23_words, keywords[i].symbol, words);
  }
  if (language_is_c(language)) learn_words("restrict", K_QUALIFIER, words);
}

bool tokens_read(const char *text, size_t size, struct tokens *tokens, struct error *error) {
  return tokens_read_as(LANGUAGE_CXX, text, size, tokens, error);
}

bool tokens_read_as(enum language language, const char *text, size_t size, struct tokens *tokens,
                    struct error *error) {
  *tokens = (struct tokens){.text = text, .size = size, .language = language, .symbol_count = FIRST_NAME};
  if (size > TOKENS_MAX_BYTES)
    return failure(error, "it is larger than %zu MiB after preprocessing", TOKENS_MAX_BYTES >> 20);
  struct lexer lexer = {.tokens = tokens, .at = text, .end = text + size, .line = 1};
  LIST_ADD(&tokens->files, (struct token_file){must_strdup(""), .system = true});
  learn_keywords(language, &lexer.words);
  add_token(&lexer, lexer.at, S_END);
  while (lexer.at < lexer.end) read_next(&lexer);
  tokens->end = (uint32_t)tokens->list.count;
  for (int i = 0; i < 8; i++) add_token(&lexer, lexer.at, S_END);
  bool balanced = match_brackets(&lexer);
  map_free(&lexer.words);
  map_free(&lexer.files);
  free(lexer.open_brackets.items);
  return balanced || failure(error, "its brackets do not match");
}

void tokens_free(struct tokens *tokens) {
  for (size_t i = 0; i < tokens->files.count; i++) free(tokens->files.items[i].name);
  free(tokens->files.items);
  free(tokens->list.items);
  *tokens = (struct tokens){0};
}
