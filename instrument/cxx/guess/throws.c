/* A constructor's first probe is in an initialiser's argument or in its body, and a base or member may throw
 * or exit before that. So its entry is missed only if all that comes earlier is known to complete. Names are
 * not looked up: what is asked of one must hold for each of its definitions. */
#include <string.h>

#include "common/scoped.h"
#include "instrument/cxx/scanner.h"

static const char MAY_BE_UNSEEN[] = "a base or member may throw before this constructor's first probe";

enum { MAX_DEPTH = 64, MAX_SHORT_STRING = 15, MAX_DECLARATION_STEPS = 128 };

enum question {
  IS_SCALAR,
  MADE_BY_DEFAULT,
  MADE_FROM_VALUES, /* or, of a function, called */
  VIRTUAL_BASES_MADE,
  QUESTIONS
};

struct request {
  enum question question;
  uint32_t begin, end; /* the values, if they are known */
};

struct judge {
  const struct scanner *s;
  struct map answers; /* by definition and question */
  unsigned depth;
  uint32_t name; /* the symbol that the innermost question is about */
  enum question question;
};

/* Where code stands. */
struct place {
  uint32_t bases, members; /* of a class, or 0 */
  const struct definition *function;
};

static bool name_passes(struct judge *judge, uint32_t at, struct request request);
static bool parts_complete(struct judge *judge, struct place place, enum question question, bool until_probe);

static bool is_spelled_in(const struct scanner *s, uint32_t at, const char *words) {
  size_t length = s->tokens[at].length;
  for (const char *word = words; *word; word += strspn(word, " ")) {
    size_t size = strcspn(word, " ");
    if (size == length && !memcmp(word, s->text + s->tokens[at].offset, size)) return true;
    word += size;
  }
  return false;
}

static bool type_passes(struct judge *judge, const struct part *part, struct request request) {
  const struct scanner *s = judge->s;
  if (part->is_scalar || part->is_indirect) return true;
  if (part->is_dependent || !is_name(s, part->type)) {
    uint32_t open = find_type_body(s, part->type, part->end);
    if (!open || request.question == IS_SCALAR) return request.question == VIRTUAL_BASES_MADE;
    struct place place = {find_symbol(s, part->type, open, ':'), open, NULL};
    return find_symbol(s, open + 1, partner_of(s, open), '(') == partner_of(s, open) &&
           parts_complete(judge, place, request.question, false);
  }
  return name_passes(judge, part->type, request);
}

/* `at` may be a variable's name where it is declared. */
static bool declares_scalar(struct judge *judge, uint32_t at) {
  const struct scanner *s = judge->s;
  if (symbol_at(s, --at) == ',') /* as in `int a, b;` */
    for (int steps = 0; steps < MAX_DECLARATION_STEPS && at > 1 && symbol_at(s, at) != K_BUILTIN_TYPE;
         steps++)
      if (!is_name(s, --at) && !is_spelled_in(s, at, ", =") && symbol_at(s, at) != S_LITERAL) break;
  while (symbol_at(s, at) == '&' || symbol_at(s, at) == K_CONST || symbol_at(s, at) == K_QUALIFIER) at--;
  return symbol_at(s, at) == K_BUILTIN_TYPE || symbol_at(s, at) == '*' ||
         (is_name(s, at) && name_passes(judge, at, (struct request){.question = IS_SCALAR}));
}

/* If so, no operator or conversion is a call. */
static bool holds_scalar(struct judge *judge, uint32_t at, struct place place) {
  const struct scanner *s = judge->s;
  uint32_t symbol = symbol_at(s, at), first = place.function ? place.function->begin : at;
  if (is_spelled(s, at, "this") || is_integer_alias(s, at)) return true;
  while (first < at && symbol_at(s, first) != symbol) first++;
  if (place.function && first < partner_of(s, place.function->begin)) return declares_scalar(judge, first);
  if (place.function && first > place.function->body && symbol_at(s, first - 1) == K_BUILTIN_TYPE)
    return true;
  struct part member;
  if (place.members && find_member(s, place.members, symbol, &member))
    return type_passes(judge, &member, (struct request){.question = IS_SCALAR});
  return (!s->names[symbol].definition && names_constant(s, at)) ||
         (s->names[symbol].first_own_use && declares_scalar(judge, s->names[symbol].first_own_use)) ||
         name_passes(judge, at, (struct request){.question = IS_SCALAR});
}

static struct request request_for(uint32_t begin, uint32_t end) {
  return (struct request){begin == end ? MADE_BY_DEFAULT : MADE_FROM_VALUES, begin, end};
}

static bool code_completes(struct judge *judge, uint32_t begin, uint32_t end, struct place place) {
  const struct scanner *s = judge->s;
  for (uint32_t at = begin; at < end; at++) {
    uint32_t symbol = symbol_at(s, at), after = skip_term(s, at);
    if (symbol == K_UNEVALUATED || symbol == K_STATIC_ASSERT) {
      at = skip_group(s, at + 1) - 1;
    } else if (is_spelled(s, at, "numeric_limits") && symbol_at(s, after) == S_SCOPE) {
      at = symbol_at(s, after + 2) == '(' ? partner_of(s, after + 2) : after + 1;
    } else if (!is_name(s, at)) {
      bool is_named_call = symbol == '(' && is_name(s, at - 1);
      if (is_spelled(s, at, "dynamic_cast") || (!is_named_call && runs_other_code(s, begin, at)))
        return false;
    } else if (symbol_at(s, after) == '(' || symbol_at(s, after) == '{') {
      if (symbol_at(s, at - 1) == '.' || symbol_at(s, at - 1) == S_ARROW ||
          !name_passes(judge, at, request_for(after + 1, partner_of(s, after))))
        return false;
      at = after;
    } else if (symbol_at(s, after) == S_SCOPE) {
      at = after;
    } else if (!holds_scalar(judge, at, place)) {
      return false;
    }
  }
  return true;
}

/* Whether a base's initialiser has that name, which may be an alias. */
static bool names_type(const struct scanner *s, uint32_t at, uint32_t type) {
  if (symbol_at(s, at) == type) return true;
  EACH_DEFINITION(each, s, at) {
    struct part part;
    if (each->kind != DEFINES_ALIAS || !is_wanted(s, each->name)) continue;
    read_part(s, each->begin, each->end, each->name < each->begin, &part);
    if (symbol_at(s, part.type) == type) return true;
  }
  return false;
}

/* The bracket after that name in a constructor's initialisers, or 0. */
static uint32_t find_initializer(const struct scanner *s, const struct definition *constructor, uint32_t name,
                                 bool is_type) {
  if (!constructor || !is_name(s, name)) return 0;
  for (uint32_t at = constructor->initializers; at < constructor->body; at = skip_term(s, at)) {
    uint32_t open = skip_term(s, at);
    if (is_name(s, at) && (symbol_at(s, open) == '(' || symbol_at(s, open) == '{') &&
        (is_type ? names_type(s, at, symbol_at(s, name)) : symbol_at(s, at) == symbol_at(s, name)))
      return open;
  }
  return 0;
}

enum progress { GOES_ON, SETS_PROBE, MAY_STOP };

static enum progress make_part(struct judge *judge, const struct part *part, uint32_t open,
                               struct place place, enum question question, bool until_probe) {
  const struct scanner *s = judge->s;
  if (open && until_probe && s->marks[open] & MARK_PROBED) return SETS_PROBE;
  uint32_t begin = part->value + (part->value < part->end && symbol_at(s, part->value) != '{');
  if (!open) place.function = NULL;
  if (!open && begin < part->end && symbol_at(s, begin) == '{') open = begin;
  struct request request = open ? request_for(open + 1, partner_of(s, open)) : request_for(begin, part->end);
  bool completes =
      code_completes(judge, request.begin, request.end, place) && type_passes(judge, part, request) &&
      (question != MADE_FROM_VALUES || type_passes(judge, part, (struct request){.question = question}));
  return completes ? GOES_ON : MAY_STOP;
}

/* They are made first, also those of its bases, whose initialisers have not been evaluated by then. */
static enum progress make_virtual_bases(struct judge *judge, struct place place, bool until_probe) {
  enum progress progress = GOES_ON;
  struct part base;
  for (uint32_t at = place.bases + 1; at < place.members && progress == GOES_ON; at++) {
    at = read_part(judge->s, at, place.members, true, &base);
    if (!type_passes(judge, &base, (struct request){.question = VIRTUAL_BASES_MADE})) return MAY_STOP;
    if (base.is_virtual)
      progress = make_part(judge, &base, find_initializer(judge->s, place.function, base.type, true), place,
                           MADE_BY_DEFAULT, until_probe);
  }
  return progress;
}

/* Goes through the bases and members in the order in which they are made. */
static bool parts_complete(struct judge *judge, struct place place, enum question question,
                           bool until_probe) {
  const struct scanner *s = judge->s;
  struct part part = {.type = place.function ? place.function->name : 0};
  uint32_t delegates = find_initializer(s, place.function, part.type, true);
  if (delegates) return make_part(judge, &part, delegates, place, MADE_BY_DEFAULT, until_probe) != MAY_STOP;
  enum progress progress = make_virtual_bases(judge, place, until_probe);
  if (question == VIRTUAL_BASES_MADE) return progress != MAY_STOP;
  uint32_t close = partner_of(s, place.members);
  for (uint32_t at = place.bases + 1; at < close && progress == GOES_ON; at++) {
    bool is_base = at < place.members;
    at = read_part(s, at, is_base ? place.members : close, is_base, &part);
    if (is_base ? !part.is_virtual : is_data_member(s, &part))
      progress = make_part(judge, &part,
                           find_initializer(s, place.function, is_base ? part.type : part.name, is_base),
                           place, question, until_probe);
  }
  return progress != MAY_STOP;
}

static struct place place_of(const struct definition *class, const struct definition *function) {
  return class ? (struct place){class->begin, class->body, function} : (struct place){.function = function};
}

/* A declaration stands for its definition, and one that has none here is in another unit. */
static bool function_completes(struct judge *judge, const struct definition *function,
                               const struct definition *class) {
  const struct scanner *s = judge->s;
  if (function->body)
    return (!function->is_constructor ||
            parts_complete(judge, place_of(class, function), MADE_BY_DEFAULT, false)) &&
           code_completes(judge, function->body, function->end, place_of(class, function));
  if (symbol_at(s, function->end - 1) == K_NEW) return true; /* it is deleted */
  if (symbol_at(s, function->end - 1) == K_DEFAULT)
    return class && parts_complete(judge, place_of(class, NULL), MADE_BY_DEFAULT, false);
  EACH_DEFINITION(each, s, function->name)
    if (each > function && each->signature == function->signature &&
        (each->body || symbol_at(s, each->end - 1) == K_DEFAULT) && function_completes(judge, each, class))
      return true;
  return false;
}

static bool needs_no_arguments(const struct scanner *s, uint32_t open) {
  uint32_t close = partner_of(s, open), first_end = find_symbol(s, open + 1, close, ',');
  return close <= open + 1 + is_spelled(s, open + 1, "void") ||
         find_symbol(s, open + 1, first_end, '=') < first_end ||
         find_symbol(s, open + 1, first_end, S_ELLIPSIS) < first_end;
}

static bool class_passes(struct judge *judge, const struct definition *class, enum question question) {
  const struct scanner *s = judge->s;
  if (question == IS_SCALAR) return false;
  if (question == VIRTUAL_BASES_MADE) return parts_complete(judge, place_of(class, NULL), question, false);
  /* A library's constructors are not read. */
  for (uint32_t at = class->body + 1; !is_wanted(s, class->body) && at < partner_of(s, class->body);
       at = skip_group(s, at))
    if (symbol_at(s, at) == symbol_at(s, class->name) && symbol_at(s, at + 1) == '(' &&
        symbol_at(s, at - 1) != '~')
      return false;
  bool has_constructor = false;
  EACH_DEFINITION(each, s, class->name) {
    if (!each->is_constructor || definition_at(s, each->class) != class) continue;
    if (question == MADE_BY_DEFAULT && !needs_no_arguments(s, each->begin)) continue;
    if (!function_completes(judge, each, class)) return false;
    has_constructor = true;
  }
  bool may_inherit = question == MADE_FROM_VALUES && class->begin < class->body;
  return (has_constructor && !may_inherit) || parts_complete(judge, place_of(class, NULL), question, false);
}

/* While it is being asked, the answer is no. */
static bool definition_passes(struct judge *judge, const struct definition *definition,
                              struct request request) {
  enum { NO = 1, YES };
  const struct scanner *s = judge->s;
  if (definition->kind == DEFINES_ENUM) return true;
  if (definition->kind == DEFINES_PARAMETER) return request.question == VIRTUAL_BASES_MADE;
  if (definition->kind == DEFINES_ALIAS && request.question == MADE_FROM_VALUES &&
      definition_passes(judge, definition, (struct request){.question = IS_SCALAR}))
    return true;
  uint64_t key = (uint64_t)(definition - s->definitions.items) * QUESTIONS + request.question;
  int64_t answer = map_get(&judge->answers, key);
  if (answer) return answer == YES;
  must(map_set(&judge->answers, key, NO));
  bool passes = false;
  if (definition->kind == DEFINES_ALIAS) {
    struct part part = {0};
    read_part(s, definition->begin, definition->end, definition->name < definition->begin, &part);
    passes = type_passes(judge, &part, request);
  } else if (definition->kind == DEFINES_CLASS) {
    passes = class_passes(judge, definition, request.question);
  } else {
    passes = request.question != IS_SCALAR &&
             function_completes(judge, definition, definition_at(s, definition->class));
  }
  if (definition->kind == DEFINES_ALIAS && request.question == MADE_FROM_VALUES)
    map_remove(&judge->answers, key); /* it depends on the values */
  else
    must(map_set(&judge->answers, key, passes ? YES : NO));
  return passes;
}

static bool arguments_pass(struct judge *judge, uint32_t name, enum question question) {
  const struct scanner *s = judge->s;
  struct part part;
  for (uint32_t at = name + 2, close = skip_term(s, name) - 1; at < close; at++) {
    at = read_part(s, at, close, true, &part);
    if (part.type && !type_passes(judge, &part, (struct request){.question = question})) return false;
    if (is_spelled(s, name, "array")) break; /* its size follows */
  }
  return true;
}

/* What is known of the toolkit and the standard library. Even an allocation may throw. */
static bool standard_type_passes(struct judge *judge, uint32_t at, struct request request) {
  static const char holders[] = "array atomic complex pair tuple";
  static const char numbers[] = "dim3 duration time_point mt19937 mt19937_64 atomic_flag";
  static const char handles[] = "function optional shared_ptr unique_ptr";
  static const char strings[] = "string string_view";
  static const char empty_at_first[] =
      "any basic_string bitset condition_variable enable_shared_from_this exception exception_ptr "
      "forward_list "
      "fstream future ifstream istringstream list map multimap multiset mutex ofstream once_flag "
      "ostringstream path "
      "recursive_mutex set shared_mutex span stringstream thread unordered_map unordered_multimap "
      "unordered_multiset unordered_set vector weak_ptr wstring";
  const struct scanner *s = judge->s;
  if (request.question == IS_SCALAR) return false;
  if (symbol_at(s, at - 1) == S_SCOPE &&
      !is_spelled_in(s, at - 2, "std chrono filesystem steady_clock system_clock high_resolution_clock"))
    return false;
  if (is_spelled_in(s, at, holders)) return arguments_pass(judge, at, request.question);
  bool is_one = request.begin + 1 == request.end, is_default = request.question != MADE_FROM_VALUES;
  if (is_spelled_in(s, at, handles)) return is_default || (is_one && is_spelled(s, request.begin, "nullptr"));
  if (is_spelled_in(s, at, strings))
    return is_default || (is_one && s->text[s->tokens[request.begin].offset] == '"' &&
                          s->tokens[request.begin].length <= MAX_SHORT_STRING + 2);
  return is_spelled_in(s, at, numbers) || (is_default && is_spelled_in(s, at, empty_at_first));
}

static bool is_visible(const struct definition *definition, uint32_t at) {
  return definition->kind != DEFINES_PARAMETER || (definition->name <= at && at <= definition->end);
}

/* The covered files' definitions hide a library's, unless the name has a scope that is not theirs. */
static bool name_passes(struct judge *judge, uint32_t at, struct request request) {
  const struct scanner *s = judge->s;
  bool is_foreign =
      symbol_at(s, at - 1) == S_SCOPE && is_name(s, at - 2) && !s->names[symbol_at(s, at - 2)].is_own_scope;
  bool is_own = false, is_known = request.question == VIRTUAL_BASES_MADE;
  EACH_DEFINITION(each, s, at) is_own |= !is_foreign && is_wanted(s, each->name) && is_visible(each, at);
  if (!is_own && (is_integer_alias(s, at) || standard_type_passes(judge, at, request))) return true;
  /* As for a template that derives from itself. The outer question goes through the same definitions. */
  if (is_own && s->names[symbol_at(s, at)].is_own_class && judge->name == symbol_at(s, at) &&
      judge->question == request.question)
    return true;
  struct judge outer = *judge;
  judge->name = is_own ? symbol_at(s, at) : 0;
  judge->question = request.question;
  bool passes = judge->depth++ < MAX_DEPTH;
  EACH_DEFINITION(each, s, at) {
    bool is_value = request.question == IS_SCALAR || request.question == VIRTUAL_BASES_MADE;
    if (!passes || is_wanted(s, each->name) != is_own || each->is_constructor || !is_visible(each, at) ||
        (each->kind == DEFINES_FUNCTION && is_value))
      continue;
    passes = definition_passes(judge, each, request);
    is_known = true;
  }
  outer.answers = judge->answers;
  *judge = outer;
  return passes && is_known;
}

/* One that is defined outside its class may be of any class with that name. */
static bool reaches_its_probe(struct judge *judge, const struct definition *constructor) {
  const struct scanner *s = judge->s;
  EACH_DEFINITION(class, s, constructor->name) {
    bool is_its = constructor->class ? definition_at(s, constructor->class) == class
                                     : class->kind == DEFINES_CLASS &&
                                           is_wanted(s, class->name) ==
                                               s->names[symbol_at(s, class->name)].is_own_class;
    if (is_its && !parts_complete(judge, place_of(class, constructor), MADE_BY_DEFAULT, true)) return false;
  }
  return true;
}

void excuse_unseen_entries(struct scanner *s, uint32_t end) {
  bool has_constructors = false;
  EACH(definition, &s->definitions) has_constructors |= definition->is_constructor && definition->body;
  if (!has_constructors || !initializers_may_stop(s) || is_c(s) || s->too_deep) return;
  note_other_types(s, end);
  struct judge judge = {.s = s};
  SCOPED_FREE uint32_t *unseen_until = must_calloc(s->scan->functions.count + 1, sizeof *unseen_until);
  EACH(definition, &s->definitions)
    if (definition->is_constructor && definition->body && !reaches_its_probe(&judge, definition))
      unseen_until[definition->function] = definition->initializers;
  EACH(scanned, &s->scan->sites)
    if (scanned->token < unseen_until[scanned->function] && !scanned->site.cause)
      scanned->site.cause = MAY_BE_UNSEEN;
  map_free(&judge.answers);
}
