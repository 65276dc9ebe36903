/* Expressions: the conditions of `?:`, the operands of `&&` and `||`, lambdas and statement expressions. */
#include <string.h>

#include "instrument/cxx/scanner.h"

static const char MAY_BE_CONSTANT[] = "the compiler may decide this at compile time";
static const char MAY_BE_OVERLOADED[] = "this operator may be overloaded";

/* lambda = "[" ... "]" ["<" ... ">"] attributes ["(" ... ")"] specifiers ["->" type] block
 * Fills in its head, if the "[" starts one. */
bool read_lambda_head(const struct scanner *s, uint32_t begin, uint32_t open, uint32_t end,
                      struct function_head *head) {
  uint32_t before = open == begin ? ';' : symbol_at(s, open - 1);
  bool is_subscript = open > begin && ends_operand(s, open - 1) && before != ')'; /* a cast may precede one */
  if (symbol_at(s, open) != '[' || symbol_at(s, open + 1) == '[' || is_subscript || before == K_NEW ||
      before == K_OPERATOR || before == K_BUILTIN_TYPE || before == K_AUTO)
    return false;
  *head = (struct function_head){.begin = open};
  uint32_t at = skip_group(s, open);
  if (symbol_at(s, at) == '<' && !(at = skip_angles(s, at))) return false;
  for (bool in_type = false; (at = skip_attributes(s, at)) < end && symbol_at(s, at) != '{';) {
    uint32_t symbol = symbol_at(s, at);
    in_type |= symbol == S_ARROW || symbol == K_REQUIRES;
    if (!in_type && symbol != '(' && !is_word(s, at)) return false;
    if (is_separator(symbol) || is_closing(symbol) || symbol == '.') return false;
    if (symbol == '(' && !head->parameters) head->parameters = at;
    at = symbol == K_REQUIRES ? skip_requires(s, at, end) : skip_term(s, at);
  }
  head->initializers = head->body = at;
  return at < end && holds_statements(s, at);
}

static void scan_statement_expression(struct scanner *s, uint32_t open) {
  struct body *body = s->body;
  uint32_t region = body->region;
  body->region = REGION_WANTED;
  scan_block(s, open);
  body->region = region;
}

/* Whether a "&&" or "||" joins two operands, and is not a reference or a label's address. */
static bool is_logical(const struct scanner *s, uint32_t previous, uint32_t at, uint32_t end) {
  uint32_t symbol = symbol_at(s, at);
  uint32_t next = symbol_at(s, at + 1);
  if ((symbol != S_AND && symbol != S_OR) || previous == at || at + 1 >= end) return false;
  if (!ends_operand(s, at - 1) && !is_name(s, previous) && symbol_at(s, previous) != S_ELLIPSIS &&
      symbol_at(s, previous) != '>')
    return false;
  bool follows_pointer_cast = symbol == S_AND && symbol_at(s, at - 1) == ')' && symbol_at(s, at - 2) == '*' &&
                              (!is_word(s, previous - 1) || symbol_at(s, previous - 1) == K_RETURN);
  return !follows_pointer_cast && next != '>' && next != '{' && !is_separator(next);
}

uint32_t find_logical(const struct scanner *s, uint32_t begin, uint32_t end) {
  struct function_head lambda;
  for (uint32_t at = begin, previous = begin; at < end; previous = at, at = skip_term(s, at)) {
    if (is_logical(s, previous, at, end)) return at;
    if (read_lambda_head(s, begin, at, end, &lambda)) at = lambda.body;
  }
  return end;
}

bool find_nested_logic(const struct scanner *s, struct logic *part) {
  do {
    for (; symbol_at(s, part->begin) == '!'; part->begin++) part->is_negated ^= true;
    if (symbol_at(s, part->begin) != '(' || partner_of(s, part->begin) != part->end - 1) return false;
    part->begin++;
    part->end--;
    for (uint32_t at = part->begin; at < part->end; at = skip_term(s, at))
      if (is_separator(symbol_at(s, at))) return false;
  } while (find_logical(s, part->begin, part->end) == part->end);
  return true;
}

static bool is_nested_logic(const struct scanner *s, uint32_t begin, uint32_t end) {
  return find_nested_logic(s, &(struct logic){begin, end, false});
}

static bool is_ellipsis(const struct scanner *s, uint32_t begin, uint32_t end) {
  return begin + 1 == end && symbol_at(s, begin) == S_ELLIPSIS;
}

/* The host compiler's warnings come too late for another scan, so its usual ones are foreseen. */
static bool guards_shift_or_division(const struct scanner *s, uint32_t at) {
  enum { MAX_STEPS = 256 };
  for (uint32_t depth = 0, end = at + MAX_STEPS; at < end && symbol_at(s, at) != ';'; at++) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol == '/' || symbol == '%' || is_spelled(s, at, "<<") ||
        (symbol == '>' && symbol_at(s, at + 1) == '>'))
      return true;
    if (symbol == S_END || (is_closing(symbol) && !depth--)) break;
    depth += skip_group(s, at) > at + 1;
  }
  return false;
}

/* A front end that sees a constant removes the dead arm, and gives no warning about it. Without optimisation
 * nothing else does, and the arm may call what is defined nowhere; if that is left for a linker to find, no
 * retry can help. GCC sees a constant through a probe, but for an arm that is a statement. */
static bool must_stay_in_sight(const struct scanner *s, uint32_t begin, uint32_t end, uint32_t guarded,
                               bool gcc_sees_through) {
  const struct scan_options *options = s->options;
  bool links_dead_arm =
      options->unoptimised &&
      (options->side == SIDE_DEVICE ? options->relocatable
                                    : !(options->gcc && gcc_sees_through && s->language != LANGUAGE_CXX98));
  return holds_constant_operand(s, begin, end) &&
         (links_dead_arm || s->body->has_dead_code_warning ||
          (options->side == SIDE_HOST && guards_shift_or_division(s, guarded)));
}

static const char *reason_to_skip_operand(const struct scanner *s, uint32_t begin, uint32_t end) {
  if (is_ellipsis(s, begin, end)) return "this is a fold expression";
  /* Its type is known only if its own operands were checked. */
  if (is_nested_logic(s, begin, end))
    return s->logic_is_overloaded && s->last_plain_logic > begin ? MAY_BE_OVERLOADED : NULL;
  return reason_not_to_wrap(s, begin, end, SITE_CONDITION);
}

/* All get probes or none does: an overload must see each of its operands as it was. */
static const char *reason_to_skip_operands(const struct scanner *s, uint32_t begin, uint32_t end,
                                           struct expression_context context) {
  if (context.cause) return context.cause;
  if (is_listed_as_overloaded(s->options->overloaded, context.number) ||
      (s->logic_is_overloaded && !has_constexpr_probes(s)))
    return MAY_BE_OVERLOADED;
  for (uint32_t at = begin, next = 0; at < end; at = next + 1) {
    const char *cause = reason_to_skip_operand(s, at, next = find_logical(s, at, end));
    if (cause) return cause;
  }
  if (must_stay_in_sight(s, begin, end, find_logical(s, begin, end),
                         !context.in_head && !s->logic_is_overloaded))
    return MAY_BE_CONSTANT;
  /* The first operand alone can make the whole a constant. */
  return (context.maybe_constant || context.wants_constant) &&
                 looks_constant(s, begin, find_logical(s, begin, end))
             ? MAY_BE_CONSTANT
             : NULL;
}

/* It takes the place of those nested in it, which were noted as their parentheses were scanned. */
static void note_decision(struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin, next = 0; at < end; at = next + 1) {
    struct logic part = {at, next = find_logical(s, at, end), false};
    if (!find_nested_logic(s, &part)) continue;
    size_t kept = 0;
    EACH(decision, &s->decisions)
      if (decision->begin != part.begin) s->decisions.items[kept++] = *decision;
    s->decisions.count = kept;
  }
  LIST_ADD(&s->decisions, (struct logic){begin, end, false});
}

/* MC/DC must also see the value of a fixed one, which gets probes but no sites. */
static void probe_operand(struct scanner *s, uint32_t begin, uint32_t end, const char *cause,
                          struct expression_context context) {
  bool wants_mcdc = s->options->level >= LEVEL_MCDC;
  struct operand operand = {begin, end, .cause = cause, .may_fold = context.maybe_constant};
  if (is_nested_logic(s, begin, end) || holds_only_literals(s, begin, end)) {
    if (!wants_mcdc || literal_truth(s, begin, end) != TRUTH_FIXED) return;
    operand.is_fixed = true;
    if (!cause) operand.probe = new_probes(s, 2);
  } else {
    operand.probe =
        add_two_way(s, (struct two_way){SITE_CONDITION, begin, begin, end, cause, operand.may_fold});
  }
  operand.edit = s->scan->edits.count;
  if (!cause)
    (s->logic_is_overloaded ? wrap_builtin_operand : wrap_operand)(s, begin, end, operand.probe, context);
  if (wants_mcdc) LIST_ADD(&s->operands, operand);
}

static void probe_operands(struct scanner *s, uint32_t begin, uint32_t end,
                           struct expression_context context) {
  if (find_logical(s, begin, end) == end) return;
  if (s->options->level >= LEVEL_MCDC) note_decision(s, begin, end);
  bool is_settled = literal_truth(s, begin, end);
  const char *cause = reason_to_skip_operands(s, begin, end, context);
  if ((cause || is_settled) && begin > s->last_plain_logic) s->last_plain_logic = begin;
  if (is_settled) return;
  if (symbol_at(s, end - 1) == S_ELLIPSIS) end--;
  for (uint32_t at = begin, next = 0; at < end; at = next + 1) {
    next = find_logical(s, at, end);
    if (!is_ellipsis(s, at, next)) probe_operand(s, at, next, cause, context);
  }
}

static const char *reason_to_skip_choice(const struct scanner *s, uint32_t begin, uint32_t question,
                                         struct expression_context context) {
  if (symbol_at(s, question + 1) == ':') return "the condition of this ?: is also its value";
  if (context.cause) return context.cause;
  if (((context.maybe_constant || context.wants_constant) && looks_constant(s, begin, question)) ||
      must_stay_in_sight(s, begin, question, question, !context.in_head))
    return MAY_BE_CONSTANT;
  return reason_not_to_wrap(s, begin, question, SITE_BRANCH);
}

static void probe_choice(struct scanner *s, uint32_t begin, uint32_t question,
                         struct expression_context context) {
  const char *cause = reason_to_skip_choice(s, begin, question, context);
  uint32_t probe =
      add_two_way(s, (struct two_way){SITE_BRANCH, question, begin, question, cause, context.maybe_constant});
  if (!cause) wrap_operand(s, begin, question, probe, context);
}

/* A segment lies between operators that bind more loosely than "||". */
static void probe_segment(struct scanner *s, uint32_t begin, uint32_t end,
                          struct expression_context context) {
  if (context.uncounted || begin >= end) return;
  if (s->options->level >= LEVEL_CONDITION) probe_operands(s, begin, end, context);
  if (s->options->level >= LEVEL_BRANCH && symbol_at(s, end) == '?' && !literal_truth(s, begin, end))
    probe_choice(s, begin, end, context);
}

/* The symbol of the variable or member that the expression ends in, or 0. */
static uint32_t last_name(const struct scanner *s, uint32_t begin, uint32_t end) {
  while (symbol_at(s, begin) == '(' && partner_of(s, begin) == end - 1) begin++, end--;
  if (begin >= end || !is_name(s, end - 1) || symbol_at(s, begin) == K_THROW) return 0;
  uint32_t before = end - 1 == begin ? ':' : symbol_at(s, end - 2);
  return before == ':' || before == '.' || before == S_ARROW || before == S_SCOPE ? symbol_at(s, end - 1) : 0;
}

/* GCC gives `c ? a : a` the wrong type if `a` is a bit-field and `c` has a side effect, as a probe is. */
static void keep_arms_apart(struct scanner *s, uint32_t question, uint32_t end) {
  if (!s->options->gcc || is_c(s)) return;
  uint32_t colon = find_colon(s, question + 1, end), name = last_name(s, question + 1, colon);
  if (!name || colon == end) return;
  end = find_symbol(s, colon, find_colon(s, colon + 1, end), ',');
  if (name == last_name(s, colon + 1, end)) insert_idle_call(s, question);
}

/* An array's bound that is a constant holds no decision of the running program. */
static void scan_group(struct scanner *s, uint32_t open, struct expression_context context) {
  uint32_t close = partner_of(s, open);
  uint32_t symbol = symbol_at(s, open);
  uint32_t before = symbol_at(s, open - 1);
  if (symbol == '[' && context.declares && looks_constant(s, open + 1, close)) {
    context.uncounted = true;
    context.when = WHEN_COMPILING;
  }
  /* A probe would make a constant a value. Narrowing one in braces is an error, and a type needs constants.
   */
  context.maybe_constant |= symbol == '{';
  context.wants_constant |= symbol == '[' && (before == ']' || before == ')' || before == K_BUILTIN_TYPE);
  if (compiles_one_operand(s, open)) context.cause = "the compiler may leave this operand out";
  context.in_parentheses = symbol == '(';
  context.declares = false;
  scan_expression(s, open + 1, close, context);
}

void pass_operand(struct scanner *s, uint32_t keyword) {
  uint32_t symbol = symbol_at(s, keyword);
  uint32_t after = skip_group(s, keyword + 1);
  if (symbol != K_DECLTYPE) mark_tokens(s, keyword, after, MARK_READ); /* a lambda's type can be called */
}

static uint32_t scan_term(struct scanner *s, uint32_t begin, uint32_t at, uint32_t end,
                          struct expression_context context) {
  uint32_t symbol = symbol_at(s, at);
  struct function_head lambda;
  if (symbol == K_REQUIRES) return skip_constraint(s, at);
  if (symbol == K_OPERATOR) return at + 1 < end ? skip_group(s, at + 1) : end;
  if (symbol == K_UNEVALUATED && is_spelled(s, at, "typeid")) {
    context.cause = "typeid may not evaluate this";
    scan_expression(s, at + 1, at + 1 < end ? skip_group(s, at + 1) : end, context);
    return at + 1 < end ? skip_group(s, at + 1) : end;
  }
  if ((symbol == K_UNEVALUATED || symbol == K_DECLTYPE || symbol == K_NOEXCEPT || symbol == K_ATTRIBUTE) &&
      symbol_at(s, at + 1) == '(') {
    pass_operand(s, at);
    return skip_group(s, at + 1);
  }
  if (find_type_body(s, at, end)) {
    s->reads_unreached_static |= s->body->last_static != 0; /* a local class can be used from outside */
    return scan_class_or_namespace(s, at, end);
  }
  if (context.when != WHEN_COMPILING) s->marks[at] |= MARK_EVALUATED;
  if (s->variables[symbol] && s->variables[symbol] != VARIABLE_CONSTANT && symbol_at(s, at + 1) != '(')
    s->marks[at] |= MARK_NO_USE;
  if (read_lambda_head(s, begin, at, end, &lambda)) {
    context.declares = false;
    scan_expression(s, at + 1, partner_of(s, at), context);
    return scan_lambda(s, &lambda, context);
  }
  if (symbol == '(' && symbol_at(s, at + 1) == '{' && !context.uncounted) {
    uint32_t last = partner_of(s, at + 1);
    if (last + 1 == partner_of(s, at) && (symbol_at(s, last - 1) == ';' || symbol_at(s, last - 1) == '}') &&
        holds_statements(s, at + 1)) {
      scan_statement_expression(s, at + 1);
      return last + 2;
    }
  }
  if (symbol == '(' || symbol == '[' || symbol == '{') scan_group(s, at, context);
  struct angles angles = read_angles(s, at);
  context.cause = "this may be a template's argument";
  context.declares = false;
  if (angles.may_hide_decision) scan_expression(s, at + 2, angles.after - 1, context);
  return angles.after ? angles.after : skip_group(s, at);
}

static bool ends_launch(const struct scanner *s, uint32_t at) {
  return symbol_at(s, at) == '>' && symbol_at(s, at + 1) == '>' && symbol_at(s, at + 2) == '>' &&
         symbol_at(s, at + 3) == '(';
}

/* Whether a literal keeps what follows this operator from being evaluated, as in `false && (a || b)`. */
static bool cuts_off_rest(const struct scanner *s, uint32_t segment, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  return (symbol == S_AND || symbol == S_OR) && at > segment && skip_group(s, segment) == at &&
         literal_truth(s, segment, at) == (symbol == S_AND ? TRUTH_FALSE : TRUTH_TRUE);
}

static void scan_segments(struct scanner *s, uint32_t begin, uint32_t end,
                          struct expression_context context) {
  uint32_t segment = begin;
  bool declares = context.declares;
  bool in_launch = false;
  size_t edit_count = s->scan->edits.count; /* as the segment starts */
  context.wants_constant |= !has_constexpr_probes(s);
  context.last_greater = 0;
  for (uint32_t at = begin; at < end; at = skip_group(s, at))
    if (symbol_at(s, at) == '>') context.last_greater = at;
  for (uint32_t at = begin, doubt_end = 0, cut_by = 0;;) {
    struct expression_context own = context;
    if (at < end && !is_separator(symbol_at(s, at)) && !(in_launch && ends_launch(s, at))) {
      /* In brackets the compiler cannot be made to say whether a decision is a template's argument. */
      if (at >= doubt_end) doubt_end = read_angles(s, at).doubt_end;
      own.maybe_constant |= at < doubt_end;
      if (symbol_at(s, at) == S_OR && cut_by == S_AND) cut_by = 0;
      if (cuts_off_rest(s, segment, at)) cut_by = symbol_at(s, at);
      if (cut_by) s->last_plain_logic = at + 1;
      own.uncounted |= cut_by;
      at = scan_term(s, begin, at, end, own);
      continue;
    }
    /* If it is no declaration after all, the expression started further left. */
    if (declares && segment == begin) own.cause = "this may be a declaration";
    probe_segment(s, segment, at < end ? at : end, own);
    if (at >= end) break;
    uint32_t symbol = symbol_at(s, at);
    if (symbol == '?' && s->scan->edits.count > edit_count) keep_arms_apart(s, at, end);
    edit_count = s->scan->edits.count;
    if (symbol == '=' || symbol == ',') context.declares = declares && symbol == ',';
    in_launch = symbol == S_LAUNCH || (in_launch && symbol != '>');
    segment = ++at;
    cut_by = 0;
  }
}

void scan_expression(struct scanner *s, uint32_t begin, uint32_t end, struct expression_context context) {
  if (!descend(s)) return;
  size_t outer_decisions = s->decisions.count, outer_operands = s->operands.count;
  bool is_whole = !context.number;
  if (is_whole) context.number = begin;
  scan_segments(s, begin, end, context);
  if (is_whole) { /* only now is it known which decisions are parts of others */
    for (size_t i = outer_decisions; i < s->decisions.count; i++) probe_decision(s, s->decisions.items[i]);
    s->decisions.count = outer_decisions;
    s->operands.count = outer_operands;
  }
  ascend(s);
}

/* operand = constraint "(" expression ")". Those that may be immediates must stay constants. */
void scan_asm(struct scanner *s, uint32_t keyword, uint32_t end) {
  uint32_t open = find_symbol(s, keyword, end, '(');
  for (uint32_t at = open + 1; open < end && at < partner_of(s, open); at = skip_group(s, at)) {
    if (symbol_at(s, at) != '(' || symbol_at(s, at - 1) != S_LITERAL) continue;
    const struct token *constraint = &s->tokens[at - 1];
    bool is_value =
        strspn(s->text + constraint->offset, "\"=+&rhlfdqmxabcSD0123456789") >= constraint->length;
    scan_group(
        s, at,
        (struct expression_context){.uncounted = !is_value && looks_constant(s, at + 1, partner_of(s, at))});
  }
}
