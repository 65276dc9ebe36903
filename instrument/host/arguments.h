/* A command of GCC or Clang, with the role of each argument. What the table does not know goes to every step
 * unchanged. */
#pragma once

#include "instrument/base/command_line.h"

enum role {
  ROLE_OTHER = 1 << 0,
  ROLE_SOURCE = 1 << 1,      /* a file that gets probes */
  ROLE_INPUT = 1 << 2,       /* any other file */
  ROLE_LANGUAGE = 1 << 3,    /* -x */
  ROLE_OUTPUT = 1 << 4,      /* -o */
  ROLE_LAST_STEP = 1 << 5,   /* -c and -S */
  ROLE_DEPENDENCY = 1 << 6,  /* -MD and its kin */
  ROLE_MACRO = 1 << 7,       /* -D and -U */
  ROLE_INCLUDE = 1 << 8,     /* a header that comes ahead of the source */
  ROLE_TEXT_FORM = 1 << 9,   /* changes how the preprocessor writes its output */
  ROLE_CHARSET = 1 << 10,    /* of the source, which the preprocessor converts */
  ROLE_REPORT = 1 << 11,     /* asks for an account of compiling, which must be that of the plain source */
  ROLE_FEW_ERRORS = 1 << 12, /* would hide some of the probes that the compiler rejects */
  ROLE_SIDE_FILE = 1 << 13,  /* writes a file that is named after the object */
  ROLE_NO_CODE = 1 << 14,    /* nothing is compiled to machine code */
};

struct argument {
  char *const *words;
  size_t count;
  enum role role;
  const char *value;    /* an option's, or a file's name */
  const char *language; /* of a file, as -x spells it; "none" if it is another, and the name tells which */
  const char *forced;   /* what -x says for a file, or "none" */
};

struct arguments {
  struct command_line words, owned; /* after response files */
  const char *compiler;
  LIST(struct argument) list;
  size_t source_count, file_count;
};

/* As -x spells it, or NULL if the file is no source. `forced` is what -x says, or "none". */
const char *source_language(const char *name, const char *forced);

/* False if the command is to run as it is, since it compiles no source or the compiler will refuse it. Free
 * the result either way. */
bool arguments_read(char *const *command, struct arguments *arguments);
void arguments_free(struct arguments *arguments);

/* The last with one of the roles, or NULL. */
const struct argument *arguments_find(const struct arguments *arguments, unsigned roles);

/* The last whose first word starts so, or NULL. */
const struct argument *arguments_find_start(const struct arguments *arguments, const char *start);

void argument_add_to(const struct argument *argument, struct command_line *command);
