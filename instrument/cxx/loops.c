/* Loops and switches. Their conditions are left as they are where possible, so that unrolling, jump tables
 * and OpenMP still recognise them. A local flag tells a loop that ended from one that was left by `break`,
 * and a label that was jumped to from one that was fallen into; the optimiser turns the flag back into plain
 * edges. */
#include <string.h>

#include "common/hash.h"
#include "instrument/cxx/scanner.h"

void note_break(struct scanner *s, uint32_t at) {
  struct breakable *left = s->body->breakable;
  if (!left) return;
  left->broken = true;
  if (!left->wants_flag || s->body->region == REGION_DEAD) return;
  if (!left->flag) {
    left->flag = new_flag(s, left->statement, false);
    set_flag_after(s, left->statement - 1, left->flag, false);
  }
  set_flag_after(s, at - 1, left->flag, true);
}

/* head = [init] ";" [condition] ";" [step] | [init ";"] declaration ":" range | condition
 * Gives the range of what decides whether the loop goes on, and returns whether that is an expression. */
static bool scan_loop_head(struct scanner *s, uint32_t keyword, uint32_t *begin, uint32_t *end) {
  uint32_t close = partner_of(s, keyword + 1);
  *begin = scan_init_statement(s, keyword + 1);
  *end = find_symbol(s, *begin, close, ';');
  uint32_t colon = find_colon(s, *begin, *end);
  if (colon < *end) {
    declare_variables(s, *begin, colon, IN_PARAMETER);
    scan_clause(s, colon + 1, *end, IN_CONDITION);
    return false;
  }
  bool declares = scan_clause(s, *begin, *end, IN_CONDITION);
  if (*end < close) scan_clause(s, *end + 1, close, IN_CONDITION);
  return !declares;
}

static uint32_t scan_loop_body(struct scanner *s, struct breakable *loop, uint32_t at, uint32_t end,
                               uint32_t region) {
  loop->outer = s->body->breakable;
  s->body->breakable = loop;
  uint32_t after = scan_arm(s, at, end, region, region != REGION_WANTED);
  s->body->breakable = loop->outer;
  return after;
}

/* OpenMP wants nothing between the loops that it collapses, so only the innermost body has a probe. */
static uint32_t scan_collapsed_loops(struct scanner *s, uint32_t at, uint32_t end, uint32_t count) {
  static const char cause[] = "OpenMP collapses this loop";
  uint32_t body = at;
  uint32_t after = 0;
  for (; count && symbol_at(s, body) == K_FOR && symbol_at(s, body + 1) == '('; count--) {
    uint32_t close = partner_of(s, body + 1);
    if (body != at) add_site(s, body, close, (struct site){.kind = SITE_LINE, .cause = cause});
    if (s->options->level >= LEVEL_BRANCH)
      add_two_way(s, (struct two_way){SITE_BRANCH, body, body + 2, close, cause, false});
    scan_expression(s, body + 2, close, (struct expression_context){.cause = cause});
    for (body = close + 1; count > 1 && symbol_at(s, body) == '{'; body++) {
      s->marks[body] |= MARK_READ;
      if (!after) after = skip_group(s, body);
      end = partner_of(s, body);
    }
  }
  struct breakable loop = {.keyword = at};
  uint32_t after_body = scan_loop_body(s, &loop, body, end, REGION_WANTED);
  s->body->region = REGION_WANTED;
  return after ? after : after_body;
}

static void probe_exit(struct scanner *s, const struct breakable *loop, uint32_t last, uint32_t probe) {
  if (loop->flag) {
    insert_probe_if(s, last, loop->flag, false, probe);
    set_flag_after(s, last, loop->flag, false);
  } else if (loop->wants_flag) {
    insert_probe_after(s, last, probe);
    s->body->region = probe;
  }
}

/* loop = ("for" | "while") "(" head ")" statement */
uint32_t scan_loop(struct scanner *s, uint32_t at, uint32_t end, uint32_t collapsed) {
  uint32_t keyword = skip_attributes(s, symbol_at(s, at) == S_DIRECTIVE ? at + 1 : at);
  uint32_t close = partner_of(s, keyword + 1);
  begin_statement(s, at, close);
  s->body->escapes++; /* it may never end */
  if (collapsed > 1) return scan_collapsed_loops(s, keyword, end, collapsed);
  uint32_t begin = 0;
  uint32_t condition_end = 0;
  bool is_expression = scan_loop_head(s, keyword, &begin, &condition_end);
  enum truth truth = begin == condition_end ? TRUTH_TRUE
                     : is_expression        ? literal_truth(s, begin, condition_end)
                                            : TRUTH_OPEN;
  bool decides = s->options->level >= LEVEL_BRANCH && truth == TRUTH_OPEN;
  bool can_end = truth != TRUTH_TRUE || !holds_only_literals(s, begin, condition_end);
  uint32_t probe = REGION_WANTED;
  if (decides)
    probe = add_two_way(s, (struct two_way){SITE_BRANCH, keyword, begin, condition_end, NULL, false});
  struct breakable loop = {.keyword = keyword, .statement = at, .wants_flag = decides};
  uint32_t label_count = s->body->label_count;
  uint32_t after = scan_loop_body(s, &loop, close + 1, end, probe);
  /* After a jump into the body the head runs, though the statement never started. */
  if (s->body->label_count != label_count && is_expression) {
    uint32_t head_probe = new_probes(s, 1);
    add_site(s, keyword, close, (struct site){.kind = SITE_LINE, .probe = head_probe});
    if (can_end)
      insert_probe_before_expression(s, begin, head_probe);
    else
      insert_probe_after(s, close, head_probe);
  }
  s->body->region = can_end || loop.broken ? REGION_WANTED : REGION_DEAD;
  probe_exit(s, &loop, after - 1, probe + 1);
  return after;
}

/* The flag is false also after a jump into the body. */
static void probe_second_round(struct scanner *s, uint32_t statement, uint32_t keyword, uint32_t probe) {
  uint32_t is_first = new_flag(s, statement, false);
  set_flag_after(s, statement - 1, is_first, true);
  insert_probe_if(s, keyword, is_first, false, probe);
  set_flag_after(s, keyword, is_first, false);
}

/* A constant stays as it is, or the compiler would warn that `do { return x; } while (0)` can end. So does a
 * condition after which a destructor may keep the thread from going either way. */
static bool keeps_condition(const struct scanner *s, uint32_t keyword) {
  bool may_stop = s->options->side == SIDE_HOST ? !is_c(s) : s->options->destructors_may_fail;
  uint32_t open = skip_group(s, keyword + 1) + 1, close = partner_of(s, open);
  if (symbol_at(s, keyword + 1) != '{' || symbol_at(s, open) != '(') return may_stop;
  return !literal_truth(s, open + 1, close) &&
         (looks_constant(s, open + 1, close) || (may_stop && !is_plain_code(s, open + 1, close)));
}

/* do = "do" statement "while" "(" condition ")" ";" */
uint32_t scan_do(struct scanner *s, uint32_t at, uint32_t end) {
  uint32_t keyword = skip_attributes(s, at);
  begin_statement(s, at, keyword);
  s->body->escapes++;
  bool decides = s->options->level >= LEVEL_BRANCH;
  struct breakable loop = {.keyword = keyword, .statement = at};
  loop.wants_flag = decides && keeps_condition(s, keyword);
  size_t first_site = s->body->first_label_site, end_site = s->scan->sites.count;
  uint32_t label_count = s->body->label_count;
  uint32_t tail = scan_loop_body(s, &loop, keyword + 1, end, REGION_WANTED);
  /* After a jump into the body, the next round starts at the `do` and its labels. */
  if (s->body->label_count != label_count) {
    uint32_t top = new_probes(s, 1);
    insert_probe_after(s, keyword, top);
    cover_lines_also(s, first_site, end_site, top);
  }
  s->body->region = REGION_WANTED;
  if (tail >= end || symbol_at(s, tail) != K_WHILE || symbol_at(s, tail + 1) != '(') return tail;
  uint32_t begin = tail + 2;
  uint32_t close = partner_of(s, tail + 1);
  uint32_t last = symbol_at(s, close + 1) == ';' ? close + 1 : close;
  scan_clause(s, begin, close, IN_CONDITION);
  s->body->region = REGION_WANTED;
  if (!decides || begin == close || literal_truth(s, begin, close)) return last + 1;
  uint32_t probe = add_two_way(s, (struct two_way){SITE_BRANCH, tail, begin, close, NULL, false});
  if (loop.wants_flag) {
    probe_second_round(s, at, keyword, probe);
    probe_exit(s, &loop, last, probe + 1);
  } else {
    wrap_condition(s, begin, close, probe);
  }
  return last + 1;
}

static uint32_t add_switch_outcome(struct scanner *s, struct breakable *choice, const char *label,
                                   uint32_t begin, uint32_t end) {
  uint32_t probe = new_probes(s, 1);
  add_site(s, choice->keyword, choice->keyword,
           (struct site){.kind = SITE_BRANCH, .probe = probe, .outcome = choice->outcomes, .text = label});
  note_outcome_tokens(s, begin, end);
  return probe;
}

static const char *keep_label(struct scanner *s, uint32_t begin, uint32_t end) {
  struct buffer label = {0};
  spell_tokens(s, begin, end, &label);
  LIST_ADD(&s->scan->labels, must(label.data));
  return label.data;
}

static bool leaves_at_once(const struct scanner *s, uint32_t at, uint32_t end) {
  for (; at < end; at++) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol == K_CASE || symbol == K_DEFAULT)
      at = find_colon(s, at, end);
    else if (symbol != '{' && symbol != ';')
      return symbol == K_BREAK || symbol == K_CONTINUE || symbol == K_GOTO ||
             (symbol == K_RETURN && symbol_at(s, at + 1) == ';');
  }
  return true;
}

static bool is_fallthrough(const struct scanner *s, uint32_t at) {
  return is_spelled(s, at, "fallthrough") || is_spelled(s, at, "__fallthrough__");
}

/* gcc does not warn of falling into a label that does nothing, but with a probe it does something. */
static void excuse_falling_into(struct scanner *s, uint32_t label, uint32_t end, uint32_t previous_label) {
  if (symbol_at(s, label - 1) != ';' && symbol_at(s, label - 1) != '}') return;
  for (uint32_t at = previous_label; at < label; at++)
    if (is_fallthrough(s, at)) return;
  if (leaves_at_once(s, label, end)) insert_after(s, label - 1, "__attribute__((fallthrough));");
}

/* A longjmp may choose a label again at any time, so here the flag is false only while falling into one. */
static void clear_flag_before(struct scanner *s, uint32_t label, uint32_t flag) {
  uint32_t at = label - 1;
  while (at > 1 && (symbol_at(s, at - 1) == ']' || symbol_at(s, at - 1) == ')')) at--;
  if (symbol_at(s, label - 1) == ';' && is_fallthrough(s, at - 1) && at < label - 1) {
    uint32_t open = partner_of(s, label - 2);
    set_flag_after(s, open - 1 - (symbol_at(s, open) == '('), flag, false);
  } else if (symbol_at(s, label - 1) == ';' || symbol_at(s, label - 1) == '}') {
    set_flag_after(s, label - 1, flag, false);
    insert_after(s, label - 1, "__attribute__((fallthrough));");
  }
}

/* Those of `switch (0) case 0: default:`, with which each assertion of GoogleTest starts, need no probe. */
static bool is_sure_label(const struct scanner *s, uint32_t keyword, uint32_t label) {
  return label <= keyword + 7 && is_spelled(s, keyword + 2, "0") && symbol_at(s, keyword + 4) == K_CASE &&
         partner_of(s, keyword + 1) == keyword + 3 && is_spelled(s, keyword + 5, "0") &&
         symbol_at(s, keyword + 6) == ':';
}

/* label = ("case" constant | "default") ":" */
uint32_t scan_case(struct scanner *s, uint32_t at, uint32_t end) {
  struct body *body = s->body;
  uint32_t colon = find_colon(s, at, end);
  struct breakable *choice = body->breakable;
  while (choice && symbol_at(s, choice->keyword) != K_SWITCH) choice = choice->outer;
  if (!choice || colon == end) return end;
  bool may_be_fallen_into = body->region != REGION_DEAD;
  uint32_t next = symbol_at(s, skip_attributes(s, colon + 1));
  bool is_stacked = next == K_CASE || next == K_DEFAULT;
  if (may_be_fallen_into && choice->is_reentered)
    clear_flag_before(s, at, choice->flag);
  else if (may_be_fallen_into && choice->last_label && s->options->side == SIDE_HOST)
    excuse_falling_into(s, at, end, choice->last_label);
  choice->last_label = at;
  body->escapes++;
  body->label_count += choice != body->breakable;
  s->reads_unreached_static |= body->last_static > choice->keyword;
  body->region = is_sure_label(s, choice->keyword, at) ? choice->region : REGION_WANTED;
  if (choice->flag) {
    uint32_t probe = add_switch_outcome(s, choice, keep_label(s, at, colon), at, colon);
    if (may_be_fallen_into)
      insert_probe_if(s, colon, choice->flag, true, probe);
    else
      insert_probe_after(s, colon, probe);
    set_flag_after(s, colon, choice->flag, choice->is_reentered && !is_stacked);
    if (!may_be_fallen_into) body->region = probe;
  }
  choice->outcomes++;
  choice->has_default |= symbol_at(s, at) == K_DEFAULT;
  choice->labels_hash =
      hash_more(hash_tokens(s, at, colon), &choice->labels_hash, sizeof choice->labels_hash);
  if (body->region == REGION_WANTED) insert_probe_after(s, colon, body->region = new_probes(s, 1));
  add_site(s, at, colon, (struct site){.kind = SITE_LINE, .probe = body->region});
  if (is_stacked) insert_after(s, colon, "__attribute__((fallthrough));");
  return colon + 1;
}

static bool may_return_twice(const struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++)
    if (is_name(s, at) && (memmem(s->text + s->tokens[at].offset, s->tokens[at].length, "setjmp", 6) ||
                           is_spelled(s, at, "vfork") || is_spelled(s, at, "getcontext")))
      return true;
  return false;
}

/* switch = "switch" "(" [init ";"] condition ")" statement */
uint32_t scan_switch(struct scanner *s, uint32_t at, uint32_t end) {
  uint32_t keyword = skip_attributes(s, at);
  uint32_t close = partner_of(s, keyword + 1);
  begin_statement(s, at, close);
  uint32_t condition = scan_init_statement(s, keyword + 1);
  scan_clause(s, condition, close, IN_CONDITION);
  struct breakable choice = {.outer = s->body->breakable, .keyword = keyword, .region = s->body->region};
  choice.labels_hash = hash_condition(s, condition, close);
  if (s->options->level >= LEVEL_BRANCH && !literal_truth(s, condition, close)) {
    choice.is_reentered = may_return_twice(s, condition, close);
    choice.flag = new_flag(s, at, choice.is_reentered);
    set_flag_after(s, at - 1, choice.flag, true);
  }
  size_t first_site = s->scan->sites.count;
  s->body->breakable = &choice;
  uint32_t after = scan_arm(s, close + 1, end, REGION_DEAD, false);
  s->body->breakable = choice.outer;
  if (choice.is_reentered && !choice.has_default) {
    insert_default_label(s, after - 1, add_switch_outcome(s, &choice, "no default", condition, close));
  } else if (choice.flag && !choice.has_default) {
    insert_probe_if(s, after - 1, choice.flag, true,
                    add_switch_outcome(s, &choice, "no default", condition, close));
    set_flag_after(s, after - 1, choice.flag, false);
  }
  for (size_t i = first_site; i < s->scan->sites.count; i++)
    if (s->scan->sites.items[i].token == keyword) s->scan->sites.items[i].site.decision = choice.labels_hash;
  if (s->body->region != REGION_DEAD || choice.broken || !choice.has_default) s->body->region = REGION_WANTED;
  return after;
}
