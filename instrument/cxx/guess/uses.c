/* Who calls each constexpr function: nothing, only the compiler, or the program. It goes by names, by numbers
 * of arguments, and for an operator by its class and its sign. */
#include <stdlib.h>
#include <string.h>

#include "instrument/cxx/scanner.h"

enum { ANY_NUMBER = -1, MAX_STATEMENT_STEPS = 128 };
enum { SIGN_OF_CONVERSION = 1 };

enum mention_kind { OF_NAME, OF_OBJECT /* a constant of that class */, OF_THIS /* by being in a member */ };

struct mention {
  enum mention_kind kind;
  uint32_t name;                     /* a symbol */
  struct constexpr_function *caller; /* or NULL. If its use is lower, that is what the callee gets. */
  enum use use;
  int arguments;
  bool is_member;
  uint32_t scope; /* a namespace whose functions by this name hide the others, or 0 */
  uint64_t signs; /* of the operators around it */
};

struct search {
  const struct scanner *s;
  uint32_t end;
  uint32_t *latest;   /* for each symbol: the last function by that name, counted from 1 */
  uint32_t *class_of; /* for each symbol that names a constexpr object */
  uint32_t *callers;  /* for each token: the function around it, counted from 1 */
  LIST(struct mention) mentions;
};

/* A bit for an operator. C++20 rewrites comparisons into each other, so they share one. */
static uint64_t sign_at(const struct scanner *s, uint32_t at) {
  static const char signs[] = "<([+-*/%&|^~!=,";
  uint32_t symbol = symbol_at(s, at);
  if (is_word(s, at)) return 0;
  const char *sign =
      strchr(signs, symbol == S_COMPARE || symbol == '>' ? '<' : s->text[s->tokens[at].offset]);
  return sign ? 2ULL << (sign - signs + (symbol == S_ASSIGN ? 16 : symbol == S_STEP ? 32 : 0)) : 0;
}

static uint64_t signs_in(const struct scanner *s, uint32_t begin, uint32_t end) {
  uint64_t signs = 0;
  for (uint32_t at = begin; at < end; at++) signs |= sign_at(s, at);
  return signs;
}

static uint64_t signs_in_statement(const struct search *search, uint32_t at) {
  const struct scanner *s = search->s;
  uint32_t begin = at, end = at;
  while (begin > 1 && at - begin < MAX_STATEMENT_STEPS && symbol_at(s, begin - 1) != ';') begin--;
  while (end < search->end && end - at < MAX_STATEMENT_STEPS && symbol_at(s, end) != ';') end++;
  return signs_in(s, begin, end);
}

/* Of parameters or arguments. */
static int count_items(const struct scanner *s, uint32_t open) {
  if (symbol_at(s, open) != '(' && symbol_at(s, open) != '{') return ANY_NUMBER;
  uint32_t close = partner_of(s, open);
  int count = open + 1 < close && !(open + 2 == close && is_spelled(s, open + 1, "void"));
  for (uint32_t at = open + 1; at < close; at = skip_term(s, at)) {
    if (symbol_at(s, at) == S_ELLIPSIS || is_spelled(s, at, "initializer_list")) return ANY_NUMBER;
    count += symbol_at(s, at) == ',';
  }
  return count;
}

/* After a class's name, a variable's holds the arguments. Elsewhere it may be a function's, that returns one.
 */
static int count_arguments(const struct scanner *s, uint32_t at, bool may_name_variable) {
  uint32_t open = skip_term(s, at);
  if (!is_name(s, open) || !may_name_variable) return count_items(s, open);
  if (symbol_at(s, ++open) == ';') return 0;
  return symbol_at(s, skip_group(s, open)) == ';' ? count_items(s, open) : ANY_NUMBER;
}

static bool follows_constexpr(const struct scanner *s, uint32_t at) {
  return symbol_at(s, at - 1) == K_CONSTEXPR || (at > 1 && symbol_at(s, at - 2) == K_CONSTEXPR);
}

static enum use use_at(const struct scanner *s, uint32_t at, enum mention_kind kind) {
  if (s->marks[at] & MARK_EVALUATED) return is_left_to_compiler(s, at) ? USE_COMPILING : USE_RUNNING;
  if (!is_wanted(s, at)) return USE_UNKNOWN;
  uint32_t after = skip_term(s, at), next = symbol_at(s, after);
  if (symbol_at(s, at - 1) == K_BUILTIN_TYPE && next != '(') return USE_NONE; /* a parameter or a member */
  if (next == '{' && partner_of(s, after) > after + 1 && holds_statements(s, after)) return USE_UNKNOWN;
  if (kind == OF_OBJECT || next == '(' || next == '{' || follows_constexpr(s, at) ||
      s->marks[at] & MARK_FOLDED)
    return USE_COMPILING;
  /* The program can call a function whose address is a constant. */
  return next == '&' || next == S_AND || next == '*' || next == S_SCOPE ? USE_UNKNOWN : USE_RUNNING;
}

static uint32_t find_scope(const struct search *search, uint32_t at, uint32_t callers_scope) {
  const struct scanner *s = search->s;
  uint32_t scope = symbol_at(s, at - 1) == S_SCOPE ? symbol_at(s, at - 2) : callers_scope;
  for (uint32_t number = search->latest[symbol_at(s, at)]; number;) {
    const struct constexpr_function *function = &s->constexpr_functions.items[number - 1];
    if (function->scope == scope && !function->class) return scope;
    number = function->previous;
  }
  return 0;
}

static void add_mention(struct search *search, uint32_t at, bool is_compiled) {
  const struct scanner *s = search->s;
  uint32_t name = symbol_at(s, at), before = symbol_at(s, at - 1), after = skip_term(s, at);
  struct mention mention = {search->latest[name] ? OF_NAME : OF_OBJECT, name,
                            .is_member = before == '.' || before == S_ARROW};
  if (before == S_SCOPE && is_spelled(s, at - 2, "std")) return;
  if (mention.kind == OF_OBJECT) {
    if (!is_wanted(s, at) || symbol_at(s, after) == '.' || symbol_at(s, at - 1) == search->class_of[name])
      return;
    mention.name = search->class_of[name];
    mention.signs = SIGN_OF_CONVERSION;
  } else if (follows_constexpr(s, at) && is_name(s, after) && !search->callers[at] && is_wanted(s, at)) {
    search->class_of[symbol_at(s, after)] = name;
  }
  if (search->callers[at]) mention.caller = &s->constexpr_functions.items[search->callers[at] - 1];
  mention.scope = find_scope(search, at, search->callers[at] ? mention.caller->scope : 0);
  mention.use = is_compiled ? USE_COMPILING : use_at(s, at, mention.kind);
  mention.arguments = count_arguments(s, at, !mention.caller && mention.use == USE_COMPILING);
  if (mention.caller)
    mention.signs |= mention.caller->signs;
  else if (mention.use == USE_COMPILING)
    mention.signs |= signs_in_statement(search, at);
  LIST_ADD(&search->mentions, mention);
}

/* The end of an operand that is not evaluated, if one follows; or 0. */
static uint32_t end_of_unevaluated(const struct scanner *s, uint32_t at) {
  uint32_t symbol = symbol_at(s, at), before = symbol_at(s, at - 1);
  if (symbol == K_REQUIRES) {
    uint32_t open = symbol_at(s, at + 1) == '(' ? skip_group(s, at + 1) : at + 1;
    return symbol_at(s, open) == '{' && before != ')' && before != K_CONST ? skip_group(s, open) : 0;
  }
  bool asks_if_noexcept = symbol == K_NOEXCEPT && before != ')' && before != '&' && before != K_CONST &&
                          !is_spelled(s, at, "explicit");
  return (asks_if_noexcept || symbol == K_DECLTYPE || symbol == K_UNEVALUATED) && symbol_at(s, at + 1) == '('
             ? skip_group(s, at + 1)
             : 0;
}

static void find_mentions(struct search *search) {
  const struct scanner *s = search->s;
  for (uint32_t at = 1, unevaluated_end = 0, compiled_end = 0; at < search->end; at++) {
    uint32_t symbol = symbol_at(s, at);
    if (at >= unevaluated_end) unevaluated_end = end_of_unevaluated(s, at);
    if (s->marks[at] & MARK_NO_USE || (at < unevaluated_end && !(s->marks[at] & MARK_EVALUATED))) continue;
    if (search->latest[symbol] || search->class_of[symbol]) add_mention(search, at, at < compiled_end);
    if (at >= compiled_end && s->names[symbol].is_consteval && s->marks[at] & MARK_EVALUATED)
      compiled_end = skip_group(s, skip_term(s, at));
  }
}

static void add_function(struct search *search, struct constexpr_function *function) {
  const struct scanner *s = search->s;
  uint32_t number = (uint32_t)(function - s->constexpr_functions.items) + 1;
  function->previous = search->latest[function->name];
  search->latest[function->name] = number;
  function->signs = signs_in(s, function->body, function->end);
  function->parameter_count = function->parameters ? count_items(s, function->parameters) : ANY_NUMBER;
  for (uint32_t at = function->begin; at < function->end; at++)
    if (!(s->marks[at] & MARK_RETURNED)) search->callers[at] = number;
  if (function->class)
    LIST_ADD(&search->mentions,
             (struct mention){OF_THIS, function->class, function, USE_RUNNING, .signs = function->signs});
}

/* Wherever the program has an object, it may apply any operator. */
static bool may_call(const struct scanner *s, const struct mention *mention, enum use use,
                     const struct constexpr_function *function) {
  if (function->sign) {
    uint64_t sign = sign_at(s, function->sign);
    return (use != USE_COMPILING && mention->kind != OF_THIS) ||
           mention->signs & (sign ? sign : SIGN_OF_CONVERSION);
  }
  if (mention->kind != OF_NAME || (mention->is_member && !function->class && function->parameters))
    return false;
  if (use == USE_COMPILING && mention->scope && !function->class && function->scope != mention->scope)
    return false;
  return mention->arguments == ANY_NUMBER || function->parameter_count == ANY_NUMBER ||
         mention->arguments == function->parameter_count ||
         (mention->arguments < function->parameter_count && s->names[function->name].has_default_arguments);
}

/* Callers mostly come after what they call, so this goes backwards. */
static void spread_uses(const struct search *search) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = search->mentions.count; i--;) {
      const struct mention *mention = &search->mentions.items[i];
      enum use use = mention->use;
      if (mention->caller && mention->caller->use < use) use = mention->caller->use;
      for (uint32_t number = use ? search->latest[mention->name] : 0; number;) {
        struct constexpr_function *function = &search->s->constexpr_functions.items[number - 1];
        number = function->previous;
        if (use <= function->use || !may_call(search->s, mention, use, function)) continue;
        function->use = use;
        changed = true;
      }
    }
  }
}

void find_uses(struct scanner *s, uint32_t end) {
  if (!s->constexpr_functions.count) return;
  struct search search = {s, end, must_calloc(s->symbol_count, sizeof(uint32_t)),
                          must_calloc(s->symbol_count, sizeof(uint32_t)),
                          .callers = must_calloc(end, sizeof(uint32_t))};
  EACH(function, &s->constexpr_functions) add_function(&search, function);
  find_mentions(&search);
  spread_uses(&search);
  free(search.latest);
  free(search.class_of);
  free(search.callers);
  free(search.mentions.items);
}
