/* Statements. A new region, with a probe of its own, starts wherever having reached the statement before
 * does not prove having reached this one. Each arm gets braces, so that statements can be added to it. */
#include "instrument/cxx/scanner.h"

void begin_region(struct scanner *s, uint32_t statement) {
  if (s->body->region != REGION_WANTED) return;
  s->body->region = new_probes(s, 1);
  insert_probe_after(s, statement - 1, s->body->region);
}

void begin_statement(struct scanner *s, uint32_t at, uint32_t last) {
  struct body *body = s->body;
  const struct breakable *around = body->breakable;
  bool before_first_label = around && symbol_at(s, around->keyword) == K_SWITCH && !around->outcomes;
  if (before_first_label && body->region == REGION_DEAD) return;
  begin_region(s, at);
  uint32_t first = symbol_at(s, at) == S_DIRECTIVE ? at + 1 : at;
  add_site(s, first, last, (struct site){.kind = SITE_LINE, .probe = body->region});
  body->may_fail = s->options->may_fail && s->options->may_fail[first];
}

/* On the host a call may throw or exit. On the device only the PTX shows where a thread may stop and report.
 */
static bool may_not_complete(const struct scanner *s, uint32_t begin, uint32_t end) {
  if (s->body->single_return) return false;
  return s->options->every_statement ||
         ((s->options->side == SIDE_HOST || s->body->may_fail) && !is_plain_code(s, begin, end));
}

/* An expression or a declaration, in a statement or its head. Returns whether it is a declaration. */
bool scan_clause(struct scanner *s, uint32_t begin, uint32_t end, enum declaration_place place) {
  struct declaration declaration = declare_variables(s, begin, end, place);
  struct expression_context context = {.uncounted = declaration.constant,
                                       .maybe_constant = declaration.maybe_constant,
                                       .wants_constant = may_need_constant(s, begin, end),
                                       .declares = declaration.declarators,
                                       .in_head = place == IN_CONDITION};
  /* In C, the compiler evaluates a static object's initialiser. */
  context.uncounted |= is_c(s) && find_symbol(s, begin, end, K_STATIC) < end;
  uint32_t declarators = declaration.declarators ? declaration.declarators : begin;
  if (declaration.maybe_constant) context.when = WHEN_POSSIBLE;
  if (declaration.constant || (declaration.maybe_constant && looks_constant(s, declarators + 1, end)))
    context.when = WHEN_COMPILING;
  scan_expression(s, begin, declarators,
                  (struct expression_context){.uncounted = true, .when = context.when});
  scan_expression(s, declarators, end, context);
  s->body->escapes += may_not_complete(s, begin, end);
  if (find_symbol(s, begin, end, K_STATIC) < end && !declaration.plain && !declaration.constant &&
      !s->body->is_silent)
    s->body->last_static = begin;
  return declaration.declarators;
}

uint32_t scan_init_statement(struct scanner *s, uint32_t open) {
  uint32_t semicolon = find_symbol(s, open + 1, partner_of(s, open), ';');
  if (semicolon == partner_of(s, open)) return open + 1;
  scan_clause(s, open + 1, semicolon, IN_STATEMENT);
  return semicolon + 1;
}

uint32_t scan_arm(struct scanner *s, uint32_t at, uint32_t end, uint32_t region, bool insert_probe) {
  size_t scope_size = s->scope.count;
  /* OpenMP wants such a block to be the loop's own, so these braces go inside, and enclose each half. */
  bool inside = is_divided_by_scan(s, at);
  insert_after(s, at - 1 + inside, "{");
  if (insert_probe) insert_probe_after(s, at - 1 + inside, region);
  s->body->region = region;
  uint32_t after = scan_statement(s, at, end);
  insert_after(s, after - 1 - inside, "}");
  leave_scope(s, scope_size);
  return after;
}

/* A probe in an arm keeps the optimiser from turning the branch into selects, so it is better selected by the
 * condition. But the front end's warnings depend on seeing a constant or an assignment there. */
static bool can_select_probes(struct scanner *s, uint32_t begin, uint32_t end) {
  bool may_declare = symbol_at(s, end - 1) == '}'; /* like `int (*row)[4]{rows}` */
  if (s->body->has_dead_code_warning && holds_constant_operand(s, begin, end)) return false;
  if (writes_probes_out(s) && !may_become_moves(s, begin, end)) return false;
  return !s->options->unoptimised && find_symbol(s, begin, end, '=') == end &&
         !looks_constant(s, begin, end) && !may_declare;
}

/* if = "if" ["constexpr"] "(" [init ";"] condition ")" statement ["else" statement] */
static uint32_t scan_if(struct scanner *s, uint32_t at, uint32_t open, uint32_t end) {
  struct body *body = s->body;
  uint32_t close = partner_of(s, open);
  begin_statement(s, at, close);
  uint32_t region = body->region;
  uint32_t escapes = body->escapes;
  uint32_t condition = scan_init_statement(s, open);
  uint32_t then_region = REGION_WANTED;
  uint32_t else_region = REGION_WANTED;
  bool probes_in_arms = false;
  bool selects_lines = false;
  /* If not, a destructor may keep the thread from an arm, or from what follows. */
  bool head_completes = body->escapes == escapes;
  if (symbol_at(s, open - 1) != K_CONSTEXPR && condition < close) {
    bool declares = scan_clause(s, condition, close, IN_CONDITION);
    head_completes = body->escapes == escapes || (body->may_fail && !s->options->destructors_may_fail);
    bool can_select = !declares && head_completes && can_select_probes(s, condition, close);
    if (s->options->level >= LEVEL_BRANCH && !literal_truth(s, condition, close)) {
      then_region = add_two_way(s, (struct two_way){SITE_BRANCH, at, condition, close, NULL, false});
      else_region = then_region + 1;
      probes_in_arms = !can_select;
      if (!declares && condition == open + 1) note_outcomes_of_if(s, open - 1, then_region);
      if (can_select) wrap_condition(s, condition, close, then_region);
    } else if (can_select && s->options->side == SIDE_DEVICE) {
      selects_lines = true;
      then_region = new_probes(s, 2);
      else_region = then_region + 1;
    }
  }
  uint32_t after = scan_arm(s, close + 1, end, then_region, probes_in_arms);
  bool then_is_dead = body->region == REGION_DEAD;
  bool has_else = after < end && symbol_at(s, after) == K_ELSE;
  uint32_t then_end = after;
  if (selects_lines)
    (has_else || then_is_dead ? wrap_condition : wrap_true_outcome)(s, condition, close, then_region);
  if (has_else) {
    after = scan_arm(s, after + 1, end, else_region, probes_in_arms);
    if (!head_completes && body->region != REGION_DEAD) body->region = REGION_WANTED;
  } else {
    /* An `else` would hide from the front end that `if (true) return x;` cannot end. */
    if (probes_in_arms && !then_is_dead) insert_after(s, after - 1, "else");
    if (probes_in_arms) insert_probe_after(s, after - 1, else_region);
    body->region = else_region;
  }
  note_arm(s, open, TRUTH_TRUE, close + 1, then_end);
  note_arm(s, open, TRUTH_FALSE, then_end, then_is_dead ? end : after);
  /* After an arm that always leaves, the other's region goes on. */
  if (!then_is_dead) body->region = body->escapes == escapes ? region : REGION_WANTED;
  return after;
}

/* if = "if" ["!"] "consteval" block ["else" statement]. Only one arm belongs to the running program. */
static uint32_t scan_if_consteval(struct scanner *s, uint32_t at, uint32_t open, uint32_t end) {
  bool negated = symbol_at(s, open - 2) == '!';
  begin_statement(s, at, open);
  uint32_t after = skip_group(s, open);
  if (negated)
    scan_block(s, open);
  else
    mark_tokens(s, open, after, MARK_READ);
  if (negated && s->body->region == REGION_DEAD) mark_tokens(s, after, end, MARK_COMPILE_TIME);
  if (after < end && symbol_at(s, after) == K_ELSE) {
    if (!negated) return scan_arm(s, after + 1, end, s->body->region, false);
    open = after + 1;
    after = symbol_at(s, open) == '{' ? skip_group(s, open) : find_symbol(s, open, end - 1, ';') + 1;
    mark_tokens(s, open, after, MARK_READ);
  }
  return after;
}

/* handlers = {"catch" "(" ... ")" block} */
uint32_t scan_handlers(struct scanner *s, uint32_t at) {
  while (symbol_at(s, at) == K_CATCH && symbol_at(s, at + 1) == '(') {
    uint32_t open = skip_group(s, at + 1);
    if (symbol_at(s, open) != '{') break;
    s->body->region = REGION_WANTED;
    scan_block(s, open);
    at = skip_group(s, open);
  }
  s->body->escapes++;
  s->body->region = REGION_WANTED;
  return at;
}

/* label = name ":" [attributes ";"] */
static uint32_t scan_label(struct scanner *s, uint32_t at) {
  uint32_t last = skip_attributes(s, at + 2) - 1;
  if (symbol_at(s, last + 1) != ';' || symbol_at(s, last) != ')') last = at + 1;
  s->body->escapes++;
  s->body->label_count++;
  s->reads_unreached_static |= s->body->last_static != 0;
  s->body->region = new_probes(s, 1);
  insert_probe_after(s, last, s->body->region);
  add_site(s, at, at, (struct site){.kind = SITE_LINE, .probe = s->body->region});
  return last + 1;
}

static uint32_t scan_simple_statement(struct scanner *s, uint32_t at, uint32_t first, uint32_t end) {
  struct body *body = s->body;
  uint32_t semicolon = find_symbol(s, first, end, ';');
  uint32_t symbol = symbol_at(s, first);
  begin_statement(s, at, semicolon);
  uint32_t escapes = body->escapes;
  if (symbol == K_BREAK) note_break(s, at);
  if (symbol == K_RETURN && body->single_return) insert_probe_before_expression(s, first + 1, body->region);
  if (symbol == K_ASM) {
    scan_asm(s, first, semicolon);
    body->escapes += may_not_complete(s, first, semicolon);
  } else if (symbol == K_STATIC_ASSERT) {
    mark_tokens(s, first, semicolon, MARK_READ);
  } else if (symbol == K_ALIAS) {
    scan_expression(s, first, semicolon,
                    (struct expression_context){.uncounted = true, .when = WHEN_COMPILING});
  } else {
    scan_clause(s, first, semicolon, IN_STATEMENT);
  }
  if (body->escapes != escapes && body->region != REGION_DEAD) body->region = REGION_WANTED;
  if (symbol == K_RETURN || symbol == K_BREAK || symbol == K_CONTINUE || symbol == K_GOTO ||
      symbol == K_THROW) {
    body->escapes++;
    body->region = REGION_DEAD;
  }
  return semicolon < end ? semicolon + 1 : end;
}

void scan_block(struct scanner *s, uint32_t open) {
  size_t scope_size = s->scope.count;
  uint32_t escapes = s->body->escapes;
  uint32_t close = partner_of(s, open);
  uint32_t last_static = s->body->last_static;
  s->marks[open] |= MARK_READ;
  bool may_fail = s->body->may_fail; /* the block may be part of an expression */
  for (uint32_t at = open + 1; at < close;) at = scan_statement(s, at, close);
  s->body->may_fail = may_fail;
  s->body->last_static = last_static;
  /* Destructors run here, and they too may not return. */
  if (s->body->escapes != escapes && s->body->region != REGION_DEAD) s->body->region = REGION_WANTED;
  leave_scope(s, scope_size);
}

static uint32_t skip_labels(struct scanner *s, uint32_t at, uint32_t end) {
  for (;;) {
    uint32_t first = skip_attributes(s, at);
    uint32_t symbol = symbol_at(s, first);
    if (first >= end) return at;
    if (symbol == K_CASE || symbol == K_DEFAULT)
      at = scan_case(s, first, end);
    else if (is_name(s, first) && symbol_at(s, first + 1) == ':')
      at = scan_label(s, first);
    else
      return at;
  }
}

static uint32_t scan_unlabelled_statement(struct scanner *s, uint32_t at, uint32_t end) {
  uint32_t first = skip_attributes(s, at);
  if (first >= end) return end;
  uint32_t symbol = symbol_at(s, first);
  uint32_t next = symbol_at(s, first + 1);
  if (symbol == ';') return first + 1;
  if (symbol == K_LOCAL_LABEL) return find_symbol(s, first, end - 1, ';') + 1;
  if (symbol == S_DIRECTIVE) return scan_directive(s, first, end);
  if (symbol == K_DO) return scan_do(s, at, end);
  if (symbol == '{') {
    scan_block(s, first);
    return skip_group(s, first);
  }
  if (symbol == K_TRY && next == '{') {
    begin_statement(s, at, first);
    scan_block(s, first + 1);
    return scan_handlers(s, skip_group(s, first + 1));
  }
  uint32_t function_end = skip_nested_function(s, first, end);
  if (function_end) {
    scan_declarations(s, first, function_end);
    return function_end;
  }
  size_t scope_size = s->scope.count;
  uint32_t word = first + 1 + (next == '!');
  uint32_t after = 0;
  if (symbol == K_IF && next == K_CONSTEXPR && symbol_at(s, first + 2) == '(')
    after = scan_if(s, at, first + 2, end);
  else if (symbol == K_IF && symbol_at(s, word) == K_CONSTEVAL && symbol_at(s, word + 1) == '{')
    after = scan_if_consteval(s, at, word + 1, end);
  else if (symbol == K_IF && next == '(')
    after = scan_if(s, at, first + 1, end);
  else if ((symbol == K_FOR || symbol == K_WHILE) && next == '(')
    after = scan_loop(s, at, end, 0);
  else if (symbol == K_SWITCH && next == '(')
    after = scan_switch(s, at, end);
  else
    return scan_simple_statement(s, at, first, end);
  leave_scope(s, scope_size);
  return after;
}

/* Labels with nothing between them stand for the same code, so each ran if the last did. Their outcomes say
 * which was chosen. */
static uint32_t scan_labels(struct scanner *s, uint32_t at, uint32_t end) {
  struct body *body = s->body;
  if (!body->labels_go_on) body->first_label_site = s->scan->sites.count;
  at = skip_labels(s, at, end);
  uint32_t first = skip_attributes(s, at);
  body->labels_go_on = first + 1 < end && symbol_at(s, first) == ';' &&
                       (symbol_at(s, first + 1) == K_CASE || symbol_at(s, first + 1) == K_DEFAULT);
  if (!body->labels_go_on) cover_lines_also(s, body->first_label_site, s->scan->sites.count, body->region);
  return at;
}

uint32_t scan_statement(struct scanner *s, uint32_t at, uint32_t end) {
  if (at >= end || !descend(s)) return end;
  uint32_t outer = s->body->statement;
  at = scan_labels(s, at, end);
  s->body->statement = symbol_at(s, at) == S_DIRECTIVE ? 0 : at;
  uint32_t after = scan_unlabelled_statement(s, at, end);
  s->body->statement = outer;
  ascend(s);
  return after;
}
