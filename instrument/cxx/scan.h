/* The scanner: finds functions, statements and decisions in a preprocessed file, with no knowledge of types,
 * and says what text to insert so that each sets a probe. The helpers that the text calls are in device/. */
#pragma once

#include "common/binary/notes.h"
#include "instrument/cxx/lexer.h"

enum { SCAN_MAX_NESTING = 1000 };

/* A line that the compiler complained about. */
struct source_line {
  uint32_t file, line;
};

struct source_lines {
  LIST(struct source_line) list;
};

/* Lines with an error while they had probes. After the first, each "<" there that has two readings gets the
 * other. After the second, no operand there gets a probe. It starts as {0}. */
enum { MAX_REJECTIONS = 2 };
struct rejected_line {
  struct source_line place;
  unsigned times;
};
struct rejected_lines {
  LIST(struct rejected_line) list;
};

/* Expressions whose && or || has an operand for which it may be overloaded. It starts as {0}. */
struct overloaded_expressions {
  LIST(uint32_t) numbers;
};

struct scan_options {
  enum side side;
  enum level level;
  bool every_statement; /* trust no statement to complete, not even a plain assignment */
  bool unoptimised;     /* constant conditions must stay visible to the front end, which removes dead arms */
  bool relocatable;     /* device code, as with -rdc */
  bool is_all_for_device;           /* also functions that do not say so, as NVRTC can have it */
  bool lacks_statement_expressions; /* as NVRTC does */
  bool cpp11;
  bool is_without_cuda;
  bool empty_probes; /* they compile to nothing, so that the code can be compared with a plain build's */
  unsigned gcc;      /* the major version, if GCC compiles this side */
  const char *written_out;  /* the spelling of host probes, if those that are statements need no call */
  const bool *wanted_files; /* for each of the tokens' files */
  const struct source_lines *bad_lines;          /* the functions around these get no probes; or NULL */
  uint64_t suspects;                             /* nor does function n, if bit n % 64 is set */
  const struct source_lines *dead_code_warnings; /* in those around these, constants get none; or NULL */
  const char **function_causes; /* for each function of an earlier scan: NULL, or why it gets no probes */
  size_t function_cause_count;
  bool *may_fail; /* for each token: a thread may fail in the statement that starts there, and report; or NULL
                   */
  bool destructors_may_fail;
  const struct rejected_lines *rejected;           /* or NULL */
  const struct overloaded_expressions *overloaded; /* or NULL */
  const char *refusal; /* if set, no function gets probes, and this is the cause */
  bool is_left_out;    /* likewise, since the user wants only the other side */
};

struct scanned_function {
  char *name;
  uint32_t entry_probe;
  bool only_if_generated; /* not declared for the device, but it may be called there all the same */
  bool is_initializer;    /* it has no entry, only decisions */
  bool is_empty;          /* it only covers a line that counts for other code */
  bool rejected;
  struct site kernel; /* where it is defined, if it is a kernel; else its text is NULL */
};

struct scanned_site {
  struct site site; /* its `file` is one of the tokens' files */
  uint32_t function;
  uint32_t token, written_order;
  uint32_t fold_witness; /* if this probe has code and the decision has none, it was folded at compile time */
  uint32_t first_probe;  /* of a decision with two ways, or of the first operand for MC/DC */
  uint32_t begin, end;   /* the tokens of an outcome's condition or label */
};

/* At one offset, what closes an expression comes first, then declarations, statements, and what opens an
 * expression. */
enum edit_kind { EDIT_CLOSE, EDIT_DECLARATION, EDIT_STATEMENT, EDIT_OPEN };

struct edit {
  uint32_t offset;
  enum edit_kind kind;
  uint32_t sequence;
  char *text;
};

struct scan {
  LIST(struct edit) edits; /* in the order of the text */
  LIST(struct scanned_site) sites;
  LIST(struct scanned_function) functions;
  LIST(char *) labels; /* owns the sites' texts */
  uint32_t probe_count;
  bool has_other_targets; /* some functions are for another CPU, and GCC cannot inline probes there */
};

/* Free the result also after a failure. */
bool scan_tokens(const struct tokens *tokens, const struct scan_options *options, struct scan *scan,
                 struct error *error);
void scan_free(struct scan *scan);

/* Adds what a failed compiler's messages say of overloads. True if there was news: then scan again. */
bool scan_learn_overloads(const char *messages, struct overloaded_expressions *list);
