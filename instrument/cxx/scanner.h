/* What the scanner's files share. Positions are indexes of tokens; a range is [begin, end); a function that
 * reads something returns the position after it. */
#pragma once

#include "common/buffer.h"
#include "common/map.h"
#include "instrument/cxx/scan.h"

/* A region is the probe that is set whenever the current statement starts, or one of these. */
#define REGION_DEAD NOTES_NO_PROBE
#define REGION_WANTED (NOTES_NO_PROBE - 1)

enum { MAIN_FILE = 1 }; /* among the tokens' files */

enum { RUNS_ON_HOST = 1, RUNS_ON_DEVICE = 2, RUNS_ON_TILES = 4 };

/* What is known of a token. */
enum {
  MARK_READ = 1,         /* a "{" whose contents are accounted for */
  MARK_EVALUATED = 2,    /* a name in an expression of the running program */
  MARK_NO_USE = 4,       /* a name that is declared, or a variable's */
  MARK_COMPILE_TIME = 8, /* in a function that only the compiler runs */
  MARK_UNCALLED = 16,    /* in a constexpr function that nothing calls */
  MARK_FOLDED = 32,      /* the type of a global that the compiler can initialise */
  MARK_PROBED = 64,      /* the bracket of a constructor's initialiser that sets its probe */
  MARK_RETURNED = 128,   /* in a lambda that is returned, and so may run wherever its maker does */
};

/* What is declared by a name, anywhere in the file. "Own" is what the covered files declare. */
struct name {
  bool is_template;
  bool is_library_constant; /* or a type */
  uint32_t own_constants;   /* counts those declarations */
  bool is_own_value;        /* a member or a global that is no constant */
  bool is_global;           /* the latter */
  bool is_own_scope;        /* a class or a namespace */
  bool has_no_constants;    /* a class whose objects answer with none */
  bool takes_constants;     /* a consteval function, a class with such a constructor, or what takes one */
  bool is_consteval;
  bool is_called; /* or an element or a data member of it is */
  bool has_default_arguments;
  bool is_own_class;
  bool is_for_device;     /* it stands in a declaration for the device */
  uint32_t definition;    /* its latest, counted from 1 */
  uint32_t first_own_use; /* a token */
};

/* When an expression is evaluated. */
enum when { WHEN_RUNNING, WHEN_POSSIBLE /* by the compiler if it can */, WHEN_COMPILING };

/* What a unit does with a function. */
enum use { USE_NONE, USE_UNKNOWN, USE_COMPILING, USE_RUNNING };

struct constexpr_function {
  uint32_t name, class; /* symbols; an operator goes by the name of a class that it takes */
  uint32_t begin, body, end;
  uint32_t parameters; /* the "(", or 0 if they say nothing of its calls */
  uint32_t sign;       /* the token after `operator`, or 0 */
  uint32_t scope;      /* the symbol of the namespace around it, or 0 */
  /* find_uses fills in the rest. */
  enum use use;
  uint32_t previous; /* by that name, counted from 1 */
  int parameter_count;
  uint64_t signs; /* of the operators in it */
};

/* A type, or a function of the covered files. */
struct definition {
  enum {
    DEFINES_CLASS,
    DEFINES_ALIAS,
    DEFINES_ENUM,
    DEFINES_PARAMETER /* of a template */,
    DEFINES_FUNCTION
  } kind;
  uint32_t name;
  uint32_t previous;                /* by that name, counted from 1 */
  uint32_t begin;                   /* a class's ":" or else its "{", an alias's type, or a function's "(" */
  uint32_t initializers, body, end; /* a function that is only declared has no body */
  uint32_t class;                   /* the definition in which a function stands, counted from 1; or 0 */
  uint32_t function;                /* among the scan's */
  uint64_t signature;
  bool is_constructor;
};

/* A base or a member. */
struct part {
  uint32_t type, name; /* the type's last name, or the keyword that starts it; either may be 0 */
  uint32_t value, end; /* its default initialiser */
  bool is_scalar, is_indirect, is_array, is_virtual, is_dependent;
};

enum variable_kind {
  NOT_A_VARIABLE,
  VARIABLE_PLAIN,  /* of a built-in type, so that no operator on it is a call */
  VARIABLE_OBJECT, /* of a class that has no constants */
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
  bool is_reentered; /* a switch on setjmp */
  uint32_t outcomes;
  uint64_t labels_hash;
  bool has_default;
  uint32_t last_label;
  uint32_t region; /* of a switch's head */
};

struct expression_context {
  bool uncounted;        /* only lambdas are of interest */
  bool maybe_constant;   /* the compiler may evaluate it, and then no probe runs */
  bool wants_constant;   /* what takes it may accept nothing else */
  bool declares;         /* it starts with a declarator, and a "[" may hold an array's bound */
  bool in_head;          /* of an `if`, a loop or a `switch` */
  uint32_t number;       /* of the whole expression; 0 until it is entered */
  uint32_t last_greater; /* the last ">" inside the same brackets, or 0 */
  bool in_parentheses;
  enum when when;
  const char *cause; /* why its decisions cannot be probed, or NULL */
};

#define CANNOT_DELIMIT "cucov cannot tell where this expression starts and ends"

/* Operands that && and || join. */
struct logic {
  uint32_t begin, end;
  bool is_negated; /* by the "!" before the parentheses around it */
};

/* One of them, as MC/DC finds it once its whole expression has been scanned. */
struct operand {
  uint32_t begin, end;
  uint32_t probe; /* for true; false is the next */
  size_t edit;    /* that opens the call around it; the next closes that */
  const char *cause;
  bool is_fixed; /* by literals, to a value that is not known here */
  bool may_fold;
};

/* What an operand's value does with one of its decision's local words. The pairs are for true, then false. */
struct mcdc_step {
  uint32_t decision, word;
  uint32_t shows[2]; /* of these bits, those that the word has are set as probes */
  bool changes_word; /* after that, to `word & keeps | adds` */
  uint32_t keeps[2], adds[2];
};

struct placed_probe {
  uint32_t number, token; /* which it follows */
  size_t edit;
};

/* The function being scanned. */
struct body {
  uint32_t function;
  unsigned spaces;
  const char *cause; /* why it gets no probes, or NULL */
  bool is_silent;    /* it belongs to the other side, and gets no sites either */
  uint32_t region;
  uint32_t escapes; /* counts what may leave or enter a statement by any way but its ends */
  uint32_t flag_count;
  uint32_t
      top; /* flags are declared after this token; if 0, where they are used, which OpenMP's threads need */
  uint32_t statement;   /* the one being scanned, or 0 if nothing may stand before it */
  bool in_initializers; /* of a constructor, with no pack among them */
  uint32_t lambda_count;
  uint32_t label_count;    /* those by which a loop may be entered */
  size_t first_label_site; /* of the labels before the current statement */
  bool labels_go_on;       /* after it, since it is empty */
  uint32_t last_static;    /* the latest static object in scope that a constructor may initialise, or 0 */
  bool may_fail;           /* in the current statement, as the options say */
  bool may_be_constexpr;
  bool has_dead_code_warning;
  bool single_return; /* a C++11 constexpr function, in which no statement may be added */
  struct breakable *breakable;
  struct placed_probe last_probe; /* that is a statement */
};

/* The class whose members are being declared; all 0 elsewhere. */
struct class_scope {
  uint32_t name;       /* a symbol, or 0 */
  unsigned spaces;     /* where its constructors run */
  uint32_t definition; /* counted from 1, or 0 */
};

struct scanner {
  const struct token *tokens;
  const char *text;
  enum language language;
  const struct scan_options *options;
  struct scan *scan;
  uint32_t symbol_count;
  struct name *names;            /* for each symbol */
  uint8_t *marks;                /* for each token */
  enum variable_kind *variables; /* for each symbol */
  LIST(struct variable) scope;
  struct map declared_spaces; /* by a function's signature */
  LIST(struct constexpr_function) constexpr_functions;
  LIST(struct definition) definitions;
  struct map implied_probes,
      stand_ins; /* a probe to the first of two outcomes that imply it; all those outcomes */
  struct class_scope class;
  uint32_t namespace;        /* the innermost: a symbol, or 0 */
  bool logic_is_overloaded;  /* the file has an operator&& or operator|| */
  uint32_t last_plain_logic; /* where the latest && or || expression that got no probes starts */
  /* For MC/DC, of the expressions being scanned. */
  LIST(struct logic) decisions;
  LIST(struct operand) operands;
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

static inline bool is_c(const struct scanner *s) {
  return language_is_c(s->language);
}

static inline bool is_entry_probe(const struct scanner *s, uint32_t probe) {
  return probe == s->scan->functions.items[s->body->function].entry_probe;
}

/* A function for each probe would take the compiler several times as long. */
static inline bool writes_probes_out(const struct scanner *s) {
  return s->options->written_out && !s->body->may_be_constexpr;
}

/* If not, a probe is a call of an ordinary function, which no constant may hold. */
static inline bool has_constexpr_probes(const struct scanner *s) {
  return s->language == LANGUAGE_CXX;
}

static inline bool is_wanted(const struct scanner *s, uint32_t at) {
  return s->options->wanted_files[s->tokens[at].file];
}

struct function_head {
  uint32_t begin;                /* its specifiers are in [begin, initializers) */
  uint32_t name_begin, name_end; /* empty for a lambda */
  uint32_t parameters;           /* the "(", or 0 */
  uint32_t initializers;         /* the ":", or else the body */
  uint32_t body;
  bool has_try;
  bool is_unrecognised; /* only the body is known */
};

static inline bool is_lambda(const struct function_head *head) {
  return head->name_begin == head->name_end && !head->is_unrecognised;
}

/* scan.c */
bool descend(struct scanner *s); /* false past the limit on nesting; else call ascend when done */
void ascend(struct scanner *s);
void mark_tokens(struct scanner *s, uint32_t begin, uint32_t end, uint8_t mark);
bool holds_wanted_code(const struct scanner *s, uint32_t begin, uint32_t end);
bool declares_logical_operator(const struct scanner *s, uint32_t end);
bool is_listed_as_overloaded(const struct overloaded_expressions *list, uint32_t expression);

/* guess/templates.c */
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

/* guess/variables.c */
struct declaration {
  uint32_t declarators; /* where they start; 0 if this is no declaration */
  bool constant;        /* constexpr */
  bool maybe_constant;  /* const or static */
  bool is_const, plain, has_no_constants;
};
enum declaration_place { IN_STATEMENT, IN_CONDITION, IN_PARAMETER };
struct declaration declare_variables(struct scanner *s, uint32_t begin, uint32_t end,
                                     enum declaration_place place);
void leave_scope(struct scanner *s, size_t scope_size);
bool is_integer_alias(const struct scanner *s, uint32_t at);
bool runs_other_code(const struct scanner *s, uint32_t begin, uint32_t at); /* whatever the types; or throw */
bool is_plain_code(const struct scanner *s, uint32_t begin, uint32_t end);

/* guess/constants.c */
void learn_constants(struct scanner *s, uint32_t end);
bool names_constant(const struct scanner *s, uint32_t at);
/* Whether something in it accepts only a constant, as a consteval or built-in function may. */
bool may_need_constant(const struct scanner *s, uint32_t begin, uint32_t end);
bool looks_constant(const struct scanner *s, uint32_t begin, uint32_t end);
/* Whether it is one, or has one for an operand of && or ||, at any depth. */
bool holds_constant_operand(const struct scanner *s, uint32_t begin, uint32_t end);
/* Surer than !looks_constant: an object of an unknown type may convert to a constant. */
bool cannot_be_constant(const struct scanner *s, uint32_t begin, uint32_t end);

/* guess/literals.c */
enum truth { TRUTH_OPEN, TRUTH_FALSE, TRUTH_TRUE, TRUTH_FIXED /* one of those two */ };
enum truth literal_truth(const struct scanner *s, uint32_t begin, uint32_t end);
bool holds_only_literals(const struct scanner *s, uint32_t begin, uint32_t end);
bool asks_if_compiling(const struct scanner *s, uint32_t at);
bool is_zero(const struct scanner *s, uint32_t at);

/* guess/compile_time.c */
/* The last is where a constexpr function's definition ends, and 0 for anything else. */
void note_function_name(struct scanner *s, const struct function_head *head, uint32_t constexpr_end);
void note_lambda_use(struct scanner *s, const struct function_head *lambda,
                     struct expression_context context);
/* What an `if` runs for this value of its condition, which may ask whether the compiler is evaluating it. */
void note_arm(struct scanner *s, uint32_t open, enum truth value, uint32_t begin, uint32_t end);
void note_global(struct scanner *s, uint32_t begin, uint32_t end); /* a declaration that has been scanned */
bool is_left_to_compiler(const struct scanner *s, uint32_t at);
void excuse_compile_time_code(struct scanner *s, uint32_t end);

/* guess/cheap_ifs.c */
/* Whether this is the condition of an `if` of which an optimiser may make conditional moves. */
bool may_become_moves(const struct scanner *s, uint32_t begin, uint32_t end);
/* Drops the region's probe if it comes just before, and one of the outcomes is sure to follow. */
void note_outcomes_of_if(struct scanner *s, uint32_t keyword, uint32_t first_outcome);
void replace_implied_probes(struct scanner *s); /* each site of such a probe becomes one for each outcome */

/* guess/uses.c */
void find_uses(struct scanner *s, uint32_t end);

/* guess/definitions.c */
uint32_t note_class(struct scanner *s, uint32_t name, uint32_t bases, uint32_t open); /* gives its number */
void note_definition(struct scanner *s, const struct function_head *head, uint32_t end); /* before its scan */
void note_other_types(struct scanner *s, uint32_t end);
const struct definition *definition_at(const struct scanner *s, uint32_t number); /* NULL for 0 */
#define EACH_DEFINITION(each, s, at)                                                                        \
  for (const struct definition *(each) = definition_at(s, (s)->names[symbol_at(s, at)].definition); (each); \
       (each) = definition_at(s, (each)->previous))
/* Reads up to a comma or the end of a declaration, and gives that position. After a comma, `part` starts as
 * the one before. */
uint32_t read_part(const struct scanner *s, uint32_t at, uint32_t end, bool is_type, struct part *part);
bool is_data_member(const struct scanner *s, const struct part *part);
bool find_member(const struct scanner *s, uint32_t open, uint32_t name, struct part *part); /* by symbol */

/* guess/throws.c */
void excuse_unseen_entries(struct scanner *s, uint32_t end);

/* edits.c */
void insert_after(struct scanner *s, uint32_t at, const char *text);
void insert_probe_after(struct scanner *s, uint32_t at, uint32_t probe);
void insert_probe_before_expression(struct scanner *s, uint32_t begin, uint32_t probe);
void insert_idle_call(struct scanner *s, uint32_t question); /* which GCC takes for a side effect */
void insert_probe_into_argument(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe);
void insert_probe_into_variable(struct scanner *s, uint32_t name, uint32_t probe); /* with no comma */
void insert_default_label(struct scanner *s, uint32_t last, uint32_t probe);       /* after a switch's body */
/* A local bool for that statement. */
uint32_t new_flag(struct scanner *s, uint32_t statement, bool survives_longjmp);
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
bool has_room_for_variable(const struct scanner *s, struct logic logic);
void declare_mcdc_word(struct scanner *s, struct logic logic, uint32_t decision, uint32_t word);
void wrap_in_mcdc_step(struct scanner *s, const struct operand *operand, struct mcdc_step step);

/* sites.c */
uint32_t new_probes(struct scanner *s, uint32_t count);
uint64_t hash_tokens(const struct scanner *s, uint32_t begin, uint32_t end);
uint64_t hash_condition(const struct scanner *s, uint32_t begin, uint32_t end);
void add_site(struct scanner *s, uint32_t at, uint32_t last, struct site site);
struct two_way {
  enum site_kind kind;
  uint32_t at, begin, end; /* the token that gives its line, and its condition */
  const char *cause;
  bool may_fold;
};
uint32_t add_two_way(struct scanner *s, struct two_way decision); /* the probe for true; false is the next */
void note_outcome_tokens(struct scanner *s, uint32_t begin, uint32_t end); /* of the last site */
void note_first_probe(struct scanner *s, uint32_t probe, bool may_fold);   /* likewise */
void number_decisions(struct scanner *s);
void cover_lines_also(struct scanner *s, size_t first, size_t end, uint32_t probe); /* those of these sites */
void settle_shared_lines(struct scanner *s);

/* declarations.c */
void scan_declarations(struct scanner *s, uint32_t begin, uint32_t end);
uint32_t find_type_body(const struct scanner *s, uint32_t keyword, uint32_t end); /* its "{", or 0 */
uint32_t scan_class_or_namespace(struct scanner *s, uint32_t keyword, uint32_t end);

/* c_only.c */
/* The body, if `at` starts the declarations of an old-style definition's parameters; or 0. */
uint32_t find_old_style_body(const struct scanner *s, uint32_t parameters, uint32_t at, uint32_t end);
uint32_t skip_nested_function(const struct scanner *s, uint32_t at, uint32_t end); /* 0 if it is none */
bool compiles_one_operand(const struct scanner *s, uint32_t open);                 /* as _Generic does */

/* traits.c */
struct traits {
  unsigned spaces;
  bool is_kernel, is_constexpr, is_consteval, is_naked;
};
struct traits read_specifiers(const struct scanner *s, uint32_t begin, uint32_t end);
struct traits read_traits(struct scanner *s, const struct function_head *head);
void learn_device_names(struct scanner *s, uint32_t end);
/* Whether no device code can come of it, whatever its other declarations say. Its probes would only slow
 * cicc. */
bool stays_on_host(const struct scanner *s, const struct function_head *head, struct traits traits);
unsigned constructor_spaces(const struct scanner *s, uint32_t name, uint32_t open); /* of a class */
uint32_t own_name_of(const struct scanner *s,
                     const struct function_head *head); /* its token, past any scopes */
uint32_t class_of_function(const struct scanner *s, const struct function_head *head); /* a symbol, or 0 */
unsigned default_spaces(const struct scanner *s);
void add_function_name(struct scanner *s, const struct function_head *head); /* to the prefix */
uint64_t hash_signature(struct scanner *s, const struct function_head *head);
void note_function_declaration(struct scanner *s, const struct function_head *head, uint32_t end);

/* functions.c */
uint32_t scan_function(struct scanner *s, const struct function_head *head);
uint32_t scan_lambda(struct scanner *s, const struct function_head *head, struct expression_context context);
/* An expression outside any body. It gets probes as a function would, but is none in the report. */
void scan_initializer(struct scanner *s, uint32_t begin, uint32_t end, unsigned spaces,
                      struct expression_context context);

/* initializers.c */
/* Whether a constructor's initialisers have room for its probe. With NOTES_NO_PROBE it only looks. */
bool probe_initializers(struct scanner *s, const struct function_head *head, uint32_t probe);
bool initializers_may_stop(const struct scanner *s); /* on this side, with the results kept */
bool initializers_have_arguments(const struct scanner *s, const struct function_head *head);
void scan_variable_initializer(struct scanner *s, uint32_t declaration, uint32_t begin, uint32_t end);
void scan_parentheses(struct scanner *s, uint32_t declaration, uint32_t open); /* in a declaration */

/* unread.c */
void scan_unread(struct scanner *s, uint32_t begin, uint32_t end);

/* statements.c */
void scan_block(struct scanner *s, uint32_t open);
uint32_t scan_statement(struct scanner *s, uint32_t at, uint32_t end);
uint32_t scan_handlers(struct scanner *s, uint32_t at);
void begin_region(struct scanner *s, uint32_t statement); /* if one is wanted */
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
bool is_divided_by_scan(const struct scanner *s, uint32_t body); /* as by `#pragma omp scan` */

/* mcdc/decisions.c */
void probe_decision(struct scanner *s, struct logic logic);

/* expressions.c */
uint32_t find_logical(const struct scanner *s, uint32_t begin, uint32_t end); /* an && or ||, or `end` */
/* `(a && b)` and `!(a || b)` have their own operands, and are none themselves. This narrows `part` to those.
 */
bool find_nested_logic(const struct scanner *s, struct logic *part);
bool read_lambda_head(const struct scanner *s, uint32_t begin, uint32_t open, uint32_t end,
                      struct function_head *head);
void scan_expression(struct scanner *s, uint32_t begin, uint32_t end, struct expression_context context);
void pass_operand(struct scanner *s, uint32_t keyword); /* the parentheses after `sizeof` and the like */
void scan_asm(struct scanner *s, uint32_t keyword, uint32_t end);
