/* Splits PTX into functions and their statements. Everything points into the text, which is not owned. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/must.h"
#include "common/span.h"

#define PTX_MAX_BYTES ((size_t)2047 << 20)

enum ptx_kind { PTX_INSTRUCTION, PTX_LABEL, PTX_DIRECTIVE };

struct ptx_statement {
  enum ptx_kind kind;
  uint32_t inline_asm; /* which of the user's asm statements it is part of, from 1; or 0 */
  struct span whole;
  struct span guard;    /* like "@!%p1", or empty */
  struct span opcode;   /* like "ld.shared.u32"; a label's name */
  struct span operands; /* without the ";" */
  const char *scope;    /* the outermost "{" around it inside the body, or else its own start */
};

struct ptx_function {
  struct span name;
  struct span head; /* from its linkage up to the "{" */
  const char *end;  /* the "}" */
  bool is_kernel, is_weak, is_visible;
  const struct ptx_statement *statements;
  size_t count;
};

struct ptx {
  const char *text;
  size_t size;
  unsigned target;      /* 90 for sm_90a */
  bool is_for_debugger; /* as with -G */
  bool is_relocatable;  /* as with -rdc. The text does not say, so its reader's caller does. */
  bool has_overridable; /* likewise: a weak function may be no inline one, so another unit may have other code
                         */
  const char *declarations;          /* where they may start */
  LIST(struct span) outside_kernels; /* declared here, and defined in another unit */
  LIST(struct ptx_function) functions;
  LIST(struct ptx_statement) statements;
};

/* `text` ends in a NUL at `size`. Free the result also after a failure. */
bool ptx_read(const char *text, size_t size, struct ptx *ptx, struct error *error);
void ptx_free(struct ptx *ptx);

/* Whether the opcode is `name`, with or without suffixes. */
bool ptx_is(const struct ptx_statement *statement, const char *name);
bool ptx_is_jump(const struct ptx_statement *statement);
bool ptx_has_instruction(const struct ptx_function *function, const char *name);

/* The word after a directive like ".maxnreg" in the function's head, or nothing. */
struct span ptx_head_value(const struct ptx_function *function, const char *directive);

/* Takes the next operand, or the next name or number, off the front of `rest`. They are empty at the end. */
struct span ptx_next_operand(struct span *rest);
struct span ptx_next_word(struct span *rest);

struct span ptx_operand(const struct ptx_statement *statement, unsigned index);

/* A name, or a register. */
struct span ptx_callee(const struct ptx_statement *call);

/* The low 32 bits of an integer literal. */
bool ptx_number(struct span span, uint32_t *number);
