/* Splits a preprocessed C or C++ file into tokens that know their source line and their matching bracket. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/must.h"

#define TOKENS_MAX_BYTES ((size_t)512 << 20)

enum language { LANGUAGE_CXX, LANGUAGE_CXX98, LANGUAGE_C, LANGUAGE_C23 };

static inline bool language_is_c(enum language language) {
  return language >= LANGUAGE_C;
}

/* A token's symbol is its character if it is a one-character punctuator, one of these, or the number of an
 * identifier. Words that the scanner treats alike share a symbol. `>>` is two tokens, as it may end
 * templates. */
enum symbol {
  S_END = 0,
  S_LITERAL = 128,
  S_DIRECTIVE, /* an OpenMP or OpenACC pragma, with the line markers after it; no other pragma is a token */
  S_SCOPE,
  S_ARROW,
  S_ELLIPSIS,
  S_AND,
  S_OR,
  S_ASSIGN, /* a compound assignment */
  S_COMPARE,
  S_LAUNCH,
  S_STEP,
  S_OTHER_OPERATOR,

  K_ACCESS,
  K_ALIAS, /* typedef, using */
  K_ASM,
  K_ATTRIBUTE, /* __attribute__, alignas, __declspec */
  K_AUTO,
  K_BREAK,
  K_BUILTIN_TYPE,
  K_CASE,
  K_CAST,
  K_CATCH,
  K_CLASS, /* also struct and union */
  K_CONST,
  K_CONSTEVAL,
  K_CONSTEXPR,
  K_CONTINUE,
  K_DECLTYPE,
  K_DEFAULT,
  K_DO,
  K_ELSE,
  K_ENUM,
  K_EXTERN,
  K_FOR,
  K_GOTO,
  K_IF,
  K_LOCAL_LABEL,
  K_NAMESPACE,
  K_NEW, /* also delete */
  K_NOEXCEPT,
  K_OPERATOR,
  K_QUALIFIER, /* a specifier of no further interest */
  K_REQUIRES,
  K_RETURN,
  K_STATIC,
  K_STATIC_ASSERT,
  K_SUSPEND,
  K_SWITCH,
  K_TEMPLATE,
  K_THROW,
  K_TRY,
  K_UNEVALUATED, /* sizeof and its kin */
  K_WHILE,
  K_YIELD,

  FIRST_NAME
};

struct token {
  uint32_t offset, length;
  uint32_t symbol;
  uint32_t partner;    /* for a bracket, the index of its match */
  uint32_t file, line; /* as the compiler has them */
  /* These differ from its line and index only where instrument/macros has parted joined lines. The copies
   * that a macro makes of a token have one order. */
  uint32_t written_line, written_order;
};

struct token_file {
  char *name; /* as the line marker spells it, unescaped */
  bool system;
  uint32_t renames; /* the file in which a #line first gave this name, or 0 */
  bool sets_target; /* it has a `#pragma GCC target` */
};

/* The first token and the last few are S_END, so that looking one behind or three ahead is always safe. */
struct tokens {
  const char *text; /* not owned */
  size_t size;
  enum language language;
  LIST(struct token) list;
  LIST(struct token_file) files;
  uint32_t symbol_count;
  uint32_t end; /* the index after the last real token */
};

/* The file in which the text stands that has this one's name. */
static inline uint32_t token_file_holder(const struct tokens *tokens, uint32_t file) {
  return tokens->files.items[file].renames ? tokens->files.items[file].renames : file;
}

/* `text` ends in a NUL at `size`. Free the tokens also after a failure. The first is for C++. */
bool tokens_read(const char *text, size_t size, struct tokens *tokens, struct error *error);
bool tokens_read_as(enum language language, const char *text, size_t size, struct tokens *tokens,
                    struct error *error);
void tokens_free(struct tokens *tokens);

/* Returns `at` if neither starts there. The text has a NUL or a line end at `end`. */
const char *skip_word_or_literal(const char *at, const char *end);

static inline bool ends_declaration(uint32_t symbol) {
  return symbol == ';' || symbol == '{' || symbol == '}' || symbol == S_END;
}
