/* What the scanner's files share. Positions are indexes of tokens; a range is [begin, end); a function that
 * reads something returns the position after it. */
#pragma once

#include "common/buffer.h"
#include "instrument/cxx/scan.h"

/* A region is the probe that is set whenever the current statement starts, or one of these. */
#define REGION_DEAD NOTES_NO_PROBE
#define REGION_WANTED (NOTES_NO_PROBE - 1)

enum { RUNS_ON_HOST = 1, RUNS_ON_DEVICE = 2 };

enum variable_kind {
  NOT_A_VARIABLE,
  VARIABLE_PLAIN, /* of a built-in type, so that no operator on it is a call */
  VARIABLE_OTHER,
  VARIABLE_CONSTANT,
};

struct variable {
  uint32_t symbol;
  enum variable_kind hidden; /* what the name meant before */
};

/* A loop or switch, which `break` leaves. */
struct breakable {
  struct breakable *outer;
  uint32_t keyword, statement; /* the latter includes attributes and an OpenMP directive */
  uint32_t flag; /* a local bool: the loop was left by `break`, or the switch has yet to meet a label; or 0 */
  bool wants_flag;
  bool broken;
  uint32_t outcomes;
  uint64_t labels_hash;
  bool has_default;
  uint32_t last_label;
};

struct expression_context {
  bool uncounted;        /* only lambdas are of interest */
  bool maybe_constant;   /* the compiler may evaluate it, and then no probe runs */
  bool declares;         /* it starts with a declarator, and a "[" may hold an array's bound */
  bool in_head;          /* of an `if`, a loop or a `switch` */
  uint32_t number;       /* of the whole expression; 0 until it is entered */
  uint32_t last_greater; /* the last ">" inside the same brackets, or 0 */
  const char *cause;     /* why its decisions cannot be probed, or NULL */
};

/* The function being scanned. */
struct body {
  uint32_t function;
  unsigned spaces;
  const char *cause; /* why it gets no probes, or NULL */
  uint32_t region;
  uint32_t escapes; /* counts what may leave or enter a statement by any way but its ends */
  uint32_t flag_count;
  uint32_t
      top; /* flags are declared after this token; if 0, where they are used, which OpenMP's threads need */
  uint32_t lambda_count;
  uint32_t label_count; /* those by which a loop may be entered */
  uint32_t last_static; /* the latest static object in scope that a constructor may initialise, or 0 */
  bool may_fail;        /* in the current statement, as the options say */
  bool may_be_constexpr;
  bool has_dead_code_warning;
  bool single_return; /* a C++11 constexpr function, in which no statement may be added */
  struct breakable *breakable;
};

struct scanner {
  const struct token *tokens;
  const char *text;
  const struct scan_options *options;
  struct scan *scan;
  bool *is_template;             /* for each symbol */
  bool *may_be_constant;         /* for each symbol */
  bool *is_data_member;          /* for each symbol */
  bool *was_read;                /* for each token that is a statement's keyword */
  enum variable_kind *variables; /* for each symbol */
  LIST(struct variable) scope;
  bool logic_is_overloaded;  /* the file has an operator&& or operator|| */
  uint32_t last_plain_logic; /* where the latest && or || expression that got no probes starts */
  bool reads_unreached_static;
  bool constexpr_stays_plain;
  struct buffer prefix; /* "outer::inner::" */
  struct body *body;    /* NULL outside functions */
  uint32_t depth;
  bool too_deep;
};

static inline uint32_t symbol_at(const struct scanner *s, uint32_t at) {
  return s->tokens[at].symbol;
}

static inline bool is_name(const struct scanner *s, uint32_t at) {
  return s->tokens[at].symbol >= FIRST_NAME;
}

static inline uint32_t partner_of(const struct scanner *s, uint32_t at) {
  return s->tokens[at].partner;
}

/* scan.c */
bool descend(struct scanner *s); /* false past the limit on nesting; else call ascend when done */
void ascend(struct scanner *s);
bool declares_logical_operator(const struct scanner *s, uint32_t end);
bool is_listed_as_overloaded(const struct overloaded_expressions *list, uint32_t expression);

/* templates.c */
struct angles {
  uint32_t after;         /* the position after the ">"; 0 if these are no template arguments */
  uint32_t doubt_end;     /* the same if they may be, though they are taken for comparisons */
  bool may_hide_decision; /* they are taken for arguments, but as comparisons they would hold one */
};
struct angles read_angles(const struct scanner *s, uint32_t name);
uint32_t skip_term(const struct scanner *s, uint32_t at); /* a group, or a template's name and arguments */
uint32_t skip_angles(const struct scanner *s, uint32_t open); /* 0 if nothing closes them */
void learn_templates(struct scanner *s, uint32_t end);

/* syntax.c */
bool is_word(const struct scanner *s, uint32_t at);
bool is_separator(uint32_t symbol);                      /* it binds more loosely than "||" */
bool touches_next(const struct scanner *s, uint32_t at); /* with no space between */
bool may_join_operands(const struct scanner *s, uint32_t at);
bool is_on_line(const struct scanner *s, uint32_t first, uint32_t last, struct source_line place);
bool is_spelled(const struct scanner *s, uint32_t at, const char *word);
bool is_closing(uint32_t symbol); /* also the end of the file */
bool ends_operand(const struct scanner *s, uint32_t at);
uint32_t skip_group(const struct scanner *s, uint32_t at); /* a token, or a bracket and its contents */
uint32_t skip_attributes(const struct scanner *s, uint32_t at);
uint32_t skip_constraint(const struct scanner *s, uint32_t at);
uint32_t skip_requires(const struct scanner *s, uint32_t at, uint32_t end);
uint32_t find_symbol(const struct scanner *s, uint32_t begin, uint32_t end, uint32_t symbol); /* or `end` */
uint32_t find_colon(const struct scanner *s, uint32_t begin, uint32_t end); /* one that no `?` claims */
bool holds_statements(const struct scanner *s, uint32_t open);              /* or nothing; not initialisers */
void spell_tokens(const struct scanner *s, uint32_t begin, uint32_t end, struct buffer *out);

/* variables.c */
struct declaration {
  uint32_t declarators; /* where they start; 0 if this is no declaration */
  bool constant;        /* constexpr */
  bool maybe_constant;  /* const or static */
  bool plain;
};
enum declaration_place { IN_STATEMENT, IN_CONDITION, IN_PARAMETER };
struct declaration declare_variables(struct scanner *s, uint32_t begin, uint32_t end,
                                     enum declaration_place place);
void leave_scope(struct scanner *s, size_t scope_size);
bool is_plain_code(const struct scanner *s, uint32_t begin, uint32_t end);

/* constants.c */
void learn_constants(struct scanner *s, uint32_t end);
bool looks_constant(const struct scanner *s, uint32_t begin, uint32_t end);
/* Whether it is one, or has one for an operand of && or ||, at any depth. */
bool holds_constant_operand(const struct scanner *s, uint32_t begin, uint32_t end);
/* Surer than !looks_constant: an object of an unknown type may convert to a constant. */
bool cannot_be_constant(const struct scanner *s, uint32_t begin, uint32_t end);

/* edits.c */
void insert_after(struct scanner *s, uint32_t at, const char *text);
void insert_probe_after(struct scanner *s, uint32_t at, uint32_t probe);
void insert_probe_before_expression(struct scanner *s, uint32_t begin, uint32_t probe);
uint32_t new_flag(struct scanner *s, uint32_t statement); /* a local bool for that statement */
void set_flag_after(struct scanner *s, uint32_t at, uint32_t flag, bool value);
void insert_probe_if(struct scanner *s, uint32_t at, uint32_t flag, bool value, uint32_t probe);
/* For the condition of a statement, which its parentheses and semicolons delimit. */
void wrap_condition(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe);
void wrap_true_outcome(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe); /* on the device */
/* For an operand of ?:, && or || that lies between two operators or brackets, and has no reason against it.
 */
const char *reason_not_to_wrap(const struct scanner *s, uint32_t begin, uint32_t end, enum site_kind kind);
void wrap_operand(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe,
                  struct expression_context context);
void wrap_builtin_operand(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe,
                          struct expression_context context);
unsigned times_rejected(const struct scanner *s, uint32_t first, uint32_t last);

/* sites.c */
uint32_t new_probes(struct scanner *s, uint32_t count);
uint64_t hash_tokens(const struct scanner *s, uint32_t begin, uint32_t end);
void add_site(struct scanner *s, uint32_t at, uint32_t last, struct site site);
struct two_way {
  enum site_kind kind;
  uint32_t at, begin, end; /* the token that gives its line, and its condition */
  const char *cause;
  bool may_fold;
};
uint32_t add_two_way(struct scanner *s, struct two_way decision); /* the probe for true; false is the next */
void number_decisions(struct scanner *s);
void mark_as_read(struct scanner *s, uint32_t begin, uint32_t end);
void add_leftovers(struct scanner *s, uint32_t end);

/* declarations.c */
void scan_declarations(struct scanner *s, uint32_t begin, uint32_t end);
uint32_t find_type_body(const struct scanner *s, uint32_t keyword, uint32_t end); /* its "{", or 0 */
uint32_t scan_declaration(struct scanner *s, uint32_t begin, uint32_t end);

/* functions.c */
struct function_head {
  uint32_t begin;                /* its specifiers are in [begin, initializers) */
  uint32_t name_begin, name_end; /* empty for a lambda */
  uint32_t parameters;           /* the "(", or 0 */
  uint32_t initializers;         /* the ":", or else the body */
  uint32_t body;
  bool has_try;
};
uint32_t scan_function(struct scanner *s, const struct function_head *head);

/* statements.c */
void scan_block(struct scanner *s, uint32_t open);
uint32_t scan_statement(struct scanner *s, uint32_t at, uint32_t end);
uint32_t scan_handlers(struct scanner *s, uint32_t at);
void begin_statement(struct scanner *s, uint32_t at, uint32_t last);
uint32_t scan_arm(struct scanner *s, uint32_t at, uint32_t end, uint32_t region, bool insert_probe);
bool scan_clause(struct scanner *s, uint32_t begin, uint32_t end, enum declaration_place place);
uint32_t scan_init_statement(struct scanner *s, uint32_t open); /* returns where the condition starts */

/* loops.c */
uint32_t scan_loop(struct scanner *s, uint32_t at, uint32_t end, uint32_t collapsed);
uint32_t scan_do(struct scanner *s, uint32_t at, uint32_t end);
uint32_t scan_switch(struct scanner *s, uint32_t at, uint32_t end);
uint32_t scan_case(struct scanner *s, uint32_t at, uint32_t end);
void note_break(struct scanner *s, uint32_t at);

/* openmp.c */
uint32_t scan_directive(struct scanner *s, uint32_t at, uint32_t end);

/* expressions.c */
void scan_expression(struct scanner *s, uint32_t begin, uint32_t end, struct expression_context context);
void scan_asm(struct scanner *s, uint32_t keyword, uint32_t end);
