/* The text that the scanner inserts. Each insertion means the same in every parse of the source, or does not
 * compile; docs/probes.md gives the reason for each. A function that gets no probes gets no text. */
#include <stdio.h>
#include <stdlib.h>

#include "common/scoped.h"
#include "instrument/cxx/rewrite.h"
#include "instrument/cxx/scanner.h"

static void add_edit(struct scanner *s, uint32_t offset, enum edit_kind kind, char *text) {
  if (s->body->cause)
    free(text);
  else
    LIST_ADD(&s->scan->edits, (struct edit){offset, kind, (uint32_t)s->scan->edits.count, text});
}

static uint32_t offset_after(const struct scanner *s, uint32_t at) {
  return s->tokens[at].offset + s->tokens[at].length;
}

/* Text for a statement goes after the token before it, and so ahead of its `#pragma unroll`. */
void insert_after(struct scanner *s, uint32_t at, const char *text) {
  add_edit(s, offset_after(s, at), EDIT_STATEMENT, must_strdup(text));
}

/* A block has no value for a statement expression to end with, and takes no `else`. This frees `code`. */
static void insert_block(struct scanner *s, uint32_t at, char *code) {
  add_edit(s, offset_after(s, at), EDIT_STATEMENT, must_printf("{%s}", s->options->empty_probes ? "" : code));
  free(code);
}

struct call {
  char text[40];
};

/* As an argument it saves compiling a function for each probe, but only an optimiser makes a constant of it.
 */
static bool passes_number(const struct scanner *s) {
  return s->options->side == SIDE_HOST && !s->options->unoptimised;
}

/* Of the two templates, one may be evaluated by the compiler. The other is cheaper to compile, and takes no
 * room in an unoptimised frame. */
static struct call probe_call(const struct scanner *s, uint32_t probe, bool maybe_constant) {
  struct call call;
  const char *name = maybe_constant || s->body->may_be_constexpr ? "probe" : "set";
  if (has_constexpr_probes(s))
    snprintf(call.text, sizeof call.text,
             passes_number(s) && !is_entry_probe(s, probe) ? "::__cucov_%s(%u)" : "::__cucov_%s<%u>()", name,
             probe);
  else
    snprintf(call.text, sizeof call.text, "__cucov_set(%u)", probe);
  return call;
}

static const char *spell_truth(const struct scanner *s, bool value) {
  return is_c(s) ? value ? "1" : "0" : value ? "true" : "false";
}

/* An entry stays a call, for which a witness can stand in. The caller frees the result. */
static char *probe_statement(const struct scanner *s, uint32_t probe) {
  if (!writes_probes_out(s) || is_entry_probe(s, probe))
    return must_printf("%s;", probe_call(s, probe, false).text);
  SCOPED_FREE char *index = must_printf("%u", probe);
  struct buffer text = {0};
  rewrite_add_touch(s->options->written_out, s->options->gcc, index, &text);
  return must(text.data);
}

void insert_probe_after(struct scanner *s, uint32_t at, uint32_t probe) {
  s->body->last_probe = (struct placed_probe){probe, at, s->scan->edits.count};
  insert_block(s, at, probe_statement(s, probe));
}

/* It comes before the brace that closes the arm. */
void insert_default_label(struct scanner *s, uint32_t last, uint32_t probe) {
  if (!s->options->empty_probes)
    add_edit(s, offset_after(s, last), EDIT_DECLARATION,
             must_printf("if(%s){default: %s;}", spell_truth(s, false), probe_call(s, probe, false).text));
}

#define FLAG "__cucov_f%u_%u"

void insert_probe_if(struct scanner *s, uint32_t at, uint32_t flag, bool value, uint32_t probe) {
  SCOPED_FREE char *statement = probe_statement(s, probe);
  insert_block(s, at, must_printf("if(%s" FLAG ")%s", value ? "" : "!", s->body->function, flag, statement));
}

void set_flag_after(struct scanner *s, uint32_t at, uint32_t flag, bool value) {
  insert_block(s, at, must_printf(FLAG "=%s;", s->body->function, flag, spell_truth(s, value)));
}

/* One that is not at the top has no initialiser, so that a jump to a later label may cross it. This frees
 * `variable`. */
static void declare_local(struct scanner *s, uint32_t statement, char *variable, const char *value) {
  uint32_t top = s->body->top;
  if (!s->options->empty_probes)
    add_edit(s, offset_after(s, top ? top : statement - 1), top ? EDIT_DECLARATION : EDIT_STATEMENT,
             must_printf("__attribute__((unused)) %s%s%s;", variable, top ? "=" : "", top ? value : ""));
  free(variable);
}

uint32_t new_flag(struct scanner *s, uint32_t statement, bool survives_longjmp) {
  uint32_t flag = ++s->body->flag_count;
  declare_local(s, statement,
                must_printf("%s%s " FLAG, survives_longjmp ? "volatile " : "", is_c(s) ? "char" : "bool",
                            s->body->function, flag),
                spell_truth(s, false));
  return flag;
}

/* After a cast to void no overloaded comma is called. */
void insert_probe_before_expression(struct scanner *s, uint32_t begin, uint32_t probe) {
  add_edit(s, offset_after(s, begin - 1), EDIT_STATEMENT,
           s->options->empty_probes ? must_strdup("(void)0,")
                                    : must_printf("(void)%s,", probe_call(s, probe, true).text));
}

void insert_idle_call(struct scanner *s, uint32_t question) {
  if (!s->options->empty_probes) insert_after(s, question, "(void)::__cucov_is_constant(1),");
}

/* This frees both texts. */
static void wrap(struct scanner *s, uint32_t begin, uint32_t end, char *opening, char *closing) {
  add_edit(s, s->tokens[begin].offset, EDIT_OPEN, opening);
  add_edit(s, offset_after(s, end - 1), EDIT_CLOSE, closing);
}

void insert_probe_into_argument(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe) {
  wrap(s, begin, end,
       s->options->empty_probes
           ? must_strdup("((void)0,")
           : must_printf("((void)%s,", probe_call(s, probe, looks_constant(s, begin, end)).text),
       must_strdup(")"));
}

void insert_probe_into_variable(struct scanner *s, uint32_t name, uint32_t probe) {
  const struct token *token = &s->tokens[name];
  wrap(s, name, name + 1,
       must_printf("(%s?", s->options->empty_probes ? "true" : probe_call(s, probe, true).text),
       must_printf(":%.*s)", (int)token->length, s->text + token->offset));
}

/* Each spelling has room for one value, and so rejects a comma that is not in template arguments. */
static void wrap_in_call(struct scanner *s, uint32_t begin, uint32_t end, const char *name, uint32_t probe) {
  if (s->options->empty_probes)
    wrap(s, begin, end, must_strdup(is_c(s) ? "!!(" : "bool("), must_strdup(")"));
  else if (has_constexpr_probes(s))
    wrap(s, begin, end, must_printf(passes_number(s) ? "::__cucov_%s(%u," : "::__cucov_%s<%u>(", name, probe),
         must_strdup("?true:false)"));
  else
    wrap(s, begin, end, must_printf("__cucov_%s(%u,", name, probe), must_strdup("?1:0)"));
}

/* On the host, "decide" picks its probe with no branch, so that a ?: or a small `if` can still be a
 * conditional move. Other decisions mostly have a branch already, and "branch" is then cheaper. */
static const char *name_for(const struct scanner *s, uint32_t begin, uint32_t end) {
  bool is_choice = symbol_at(s, end) == '?' && !may_join_operands(s, begin - 1);
  return s->options->side == SIDE_HOST && !is_choice && !may_become_moves(s, begin, end) ? "branch"
                                                                                         : "decide";
}

/* Without optimisation a constant must stay in the front end's sight, since only that removes a dead arm. */
static bool keeps_constants_in_sight(const struct scanner *s) {
  return s->options->unoptimised && !s->options->empty_probes && s->language != LANGUAGE_CXX98;
}

static void wrap_outcomes(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe,
                          bool maybe_constant) {
  const char *yes = spell_truth(s, true), *no = spell_truth(s, false);
  if (keeps_constants_in_sight(s))
    wrap(s, begin, end, must_strdup(is_c(s) ? "(((" : "((bool{"),
         must_printf("?%s:%s%c&&(%s,%s))||(%s,%s))", yes, no, is_c(s) ? ')' : '}',
                     probe_call(s, probe, maybe_constant).text, yes,
                     probe_call(s, probe + 1, maybe_constant).text, no));
  else
    wrap_in_call(s, begin, end, name_for(s, begin, end), probe);
}

void wrap_condition(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe) {
  wrap(s, begin, end, must_strdup("("), must_strdup(")"));
  wrap_outcomes(s, begin, end, probe, false);
}

void wrap_true_outcome(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe) {
  wrap(s, begin, end, must_strdup("("), must_strdup(")"));
  wrap_in_call(s, begin, end, "if_true", probe);
}

unsigned times_rejected(const struct scanner *s, uint32_t first, uint32_t last) {
  const struct rejected_lines *lines = s->options->rejected;
  unsigned most = 0;
  for (size_t i = 0; lines && i < lines->list.count; i++) {
    const struct rejected_line *rejected = &lines->list.items[i];
    if (rejected->times > most && is_on_line(s, first, last, rejected->place)) most = rejected->times;
  }
  return most;
}

/* This trusts nothing but brackets, so it holds whatever was guessed of templates, lambdas and declarations.
 */
const char *reason_not_to_wrap(const struct scanner *s, uint32_t begin, uint32_t end, enum site_kind kind) {
  for (uint32_t at = begin; at < end; at = skip_group(s, at))
    if ((is_separator(symbol_at(s, at)) && symbol_at(s, at) != ',') ||
        (kind == SITE_CONDITION && may_join_operands(s, at)))
      return CANNOT_DELIMIT;
  return times_rejected(s, begin, end) >= MAX_REJECTIONS ? "the compiler rejected a probe on this line"
                                                         : NULL;
}

/* In template arguments this ">" would end them, and no literal can follow those. Elsewhere it keeps a bool's
 * value. */
static void exclude_template_arguments(struct scanner *s, uint32_t end, struct expression_context context) {
  if (context.last_greater >= end && !s->options->empty_probes)
    add_edit(s, offset_after(s, end - 1), EDIT_CLOSE, must_strdup(">0"));
}

void wrap_operand(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe,
                  struct expression_context context) {
  wrap_outcomes(s, begin, end, probe, context.maybe_constant || looks_constant(s, begin, end));
  exclude_template_arguments(s, end, context);
}

void wrap_builtin_operand(struct scanner *s, uint32_t begin, uint32_t end, uint32_t probe,
                          struct expression_context context) {
  if (s->options->empty_probes) /* only the host compiler may find that it is no built-in after all */
    wrap(s, begin, end, must_strdup("("), must_strdup(")"));
  else
    wrap(s, begin, end, must_printf("::__cucov_operand<%u,%u>(", probe, context.number), must_strdup(")"));
  exclude_template_arguments(s, end, context);
}

#define MCDC_WORD "__cucov_m%u_%u"

/* A statement expression would end the lives of temporaries early, and plain code has none. GCC crashes on
 * one in a constexpr constructor's initialiser. */
bool has_room_for_variable(const struct scanner *s, struct logic logic) {
  if (s->body->statement) return !s->body->single_return;
  return s->body->in_initializers && !s->options->lacks_statement_expressions && !s->body->may_be_constexpr &&
         is_plain_code(s, logic.begin, logic.end) && !times_rejected(s, logic.begin, logic.end);
}

void declare_mcdc_word(struct scanner *s, struct logic logic, uint32_t decision, uint32_t word) {
  uint32_t statement = s->body->statement;
  if (statement) {
    declare_local(s, statement, must_printf("unsigned " MCDC_WORD, decision, word), "0");
    if (!s->body->top) insert_block(s, statement - 1, must_printf(MCDC_WORD "=0;", decision, word));
  } else if (!s->options->empty_probes) {
    wrap(s, logic.begin, logic.end, must_printf("__extension__({unsigned " MCDC_WORD "=0;", decision, word),
         must_strdup(";})"));
  }
}

/* Puts a call around the one that an operand has, and so inside its ">0". This frees `numbers`. */
static void wrap_again(struct scanner *s, const struct operand *operand, struct mcdc_step step,
                       const char *name, char *numbers) {
  struct edit *edits = &s->scan->edits.items[operand->edit];
  SCOPED_FREE char *opening = edits[0].text, *closing = edits[1].text;
  SCOPED_FREE char *call = must_printf(
      has_constexpr_probes(s) ? "::__cucov_%s<%s>(" MCDC_WORD "," : "__cucov_%s(%s,&" MCDC_WORD ",", name,
      numbers, step.decision, step.word);
  free(numbers);
  const char *yes = spell_truth(s, true), *no = spell_truth(s, false);
  bool in_sight = keeps_constants_in_sight(s);
  edits[0].text = must_printf("%s%s", in_sight ? "((" : call, opening);
  edits[1].text = in_sight
                      ? must_printf("%s&&(%s%s),%s))||(%s%s),%s))", closing, call, yes, yes, call, no, no)
                      : must_printf("%s)", closing);
}

void wrap_in_mcdc_step(struct scanner *s, const struct operand *operand, struct mcdc_step step) {
  if (s->options->empty_probes) return;
  if (step.shows[0] || step.shows[1])
    wrap_again(s, operand, step, "show", must_printf("%u,%uu,%uu", step.word, step.shows[0], step.shows[1]));
  if (step.changes_word)
    wrap_again(s, operand, step, "choose",
               must_printf("%uu,%uu,%uu,%uu", step.keeps[0], step.adds[0], step.keeps[1], step.adds[1]));
}
