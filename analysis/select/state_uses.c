#include "analysis/select/state_uses.h"

#include <ctype.h>

#include "analysis/source/project.h"
#include "common/hash.h"
#include "common/scoped.h"

/* What a name stands for. An accessor is a function that hands out its static. */
enum meaning { UNKNOWN, LOCAL, VARIABLE, ARRAY, ACCESSOR, MACRO_WITH_STATIC, TESTED };

/* How far to look around a name, so that a table of values takes no quadratic time. */
enum { FARTHEST = 200 };

typedef LIST(struct span) token_list;

#define IS_ONE_OF(token, ...) token_is_one_of(token, (const char *const[]){__VA_ARGS__, NULL})

static token_list tokens_of(struct span code) {
  token_list tokens = {0};
  for (struct span token; (token = take_token(&code)).size;)
    if (span_is(token, "#"))
      take_directive(&code);
    else
      LIST_ADD(&tokens, token);
  return tokens;
}

/* Outside the list, where an index wraps too, a statement ends. */
static struct span at(const token_list *tokens, size_t i) {
  return tokens->items && i < tokens->count ? tokens->items[i] : (struct span){";", 1};
}

static bool is(const token_list *tokens, size_t i, const char *text) {
  return span_is(at(tokens, i), text);
}

static bool is_name(struct span token) {
  return is_word_byte(*token.bytes) && !isdigit((unsigned char)*token.bytes) &&
         !IS_ONE_OF(token, "return", "else", "do", "case", "goto", "throw", "new", "delete", "co_return",
                    "if", "struct", "class", "union", "enum", "namespace", "typename", "operator");
}

static int nesting_of(struct span token) {
  return IS_ONE_OF(token, "(", "[", "{") - IS_ONE_OF(token, ")", "]", "}");
}

static size_t after_brackets(const token_list *tokens, size_t i) {
  int depth = 0;
  do depth += nesting_of(at(tokens, i++));
  while (depth > 0 && i < tokens->count);
  return i;
}

static bool starts_statement(const token_list *tokens, size_t i) {
  return IS_ONE_OF(at(tokens, i - 1), ";", "{", "}");
}

static size_t statement_start(const token_list *tokens, size_t i) {
  for (size_t left = FARTHEST; left && !starts_statement(tokens, i); left--) i--;
  return i;
}

static size_t statement_end(const token_list *tokens, size_t i) {
  for (size_t left = FARTHEST; left && !IS_ONE_OF(at(tokens, i), ";", "}"); left--)
    i = nesting_of(at(tokens, i)) > 0 ? after_brackets(tokens, i) : i + 1;
  return i;
}

static bool holds(const token_list *tokens, size_t first, size_t end, const char *text) {
  while (first < end && !is(tokens, first, text)) first++;
  return first < end;
}

static uint64_t key_of(struct span name, uint64_t scope) {
  return hash_more(scope, name.bytes, name.size);
}

static void define(struct map *names, struct span name, uint64_t scope, enum meaning meaning) {
  must(map_set(names, key_of(name, scope), meaning));
}

/* ---- Declarations ---- */

/* Whether a type comes before it. Within an expression `a * b` is none. */
static bool is_declared_at(const token_list *tokens, size_t i) {
  if (!is_name(at(tokens, i)) || !IS_ONE_OF(at(tokens, i + 1), "=", ";", ",", "[", "{", "(", ")", ":"))
    return false;
  if (is_name(at(tokens, i - 1))) return true;
  if (!IS_ONE_OF(at(tokens, i - 1), "*", "&", ">") || is(tokens, i - 2, "-")) return false;
  if (is(tokens, i - 2, "auto") || is(tokens, i - 3, "auto") || is(tokens, i - 3, "const"))
    return !is(tokens, i - 1, ">");
  size_t start = statement_start(tokens, i);
  if (is(tokens, start, "for") && IS_ONE_OF(at(tokens, i + 1), ":", "=")) start += 2;
  for (size_t each = start; each < i; each++)
    if (IS_ONE_OF(at(tokens, each), "=", "return", "if", "while", "for", "?") ||
        (is(tokens, each, "(") && !is(tokens, i - 1, ">")))
      return false;
  return is_name(at(tokens, start)) || is(tokens, start, "struct");
}

static bool is_lasting_word(struct span token) {
  return IS_ONE_OF(token, "static", "thread_local", "__thread");
}

static bool is_once_call(struct span token) {
  return IS_ONE_OF(token, "call_once", "pthread_once");
}

/* Defines the variables of the statement that starts at `first`, and gives the first, or SIZE_MAX. */
static size_t define_variables(const token_list *tokens, size_t first, struct map *names, uint64_t scope,
                               bool in_function) {
  size_t found = SIZE_MAX, end = statement_end(tokens, first);
  bool in_value = false;
  for (size_t i = first; i<end; i = nesting_of(at(tokens, i))> 0 ? after_brackets(tokens, i) : i + 1) {
    if (found == SIZE_MAX &&
        IS_ONE_OF(at(tokens, i), "using", "typedef", "constexpr", "__shared__", "friend", "{"))
      break;
    in_value = !is(tokens, i, ",") && (in_value || is(tokens, i, "="));
    bool is_next =
        found != SIZE_MAX && is_name(at(tokens, i)) && is(tokens, i - 1 - is(tokens, i - 1, "*"), ",");
    if (in_value || !(is_next || is_declared_at(tokens, i)) || is(tokens, i + 1, ":")) continue;
    if (is(tokens, i + 1, "(") && !in_function && (is_name(at(tokens, i + 2)) || is(tokens, i + 2, ")")))
      break;
    define(names, at(tokens, i), scope, is(tokens, i + 1, "[") ? ARRAY : VARIABLE);
    if (found == SIZE_MAX) found = i;
  }
  return found;
}

static struct span code_of(const struct state_source *source, size_t start, size_t end) {
  return (struct span){source->code.bytes + start, end > start ? end - start : 0};
}

/* What lies between the body before and this one; after the last, the rest. */
static struct span gap_before(const struct state_source *source, size_t body) {
  return code_of(source, body ? source->bodies.items[body - 1].end : 0,
                 body < source->bodies.count ? source->bodies.items[body].start : source->code.size);
}

static struct span code_of_body(const struct state_source *source, size_t body) {
  return code_of(source, source->bodies.items[body].start, source->bodies.items[body].end);
}

static void define_macros(struct span code, struct map *variables) {
  for (struct span token; (token = take_token(&code)).size;) {
    if (!span_is(token, "#")) continue;
    struct span directive = take_directive(&code);
    if (!span_is(take_token(&directive), "define")) continue;
    struct span name = take_token(&directive);
    bool has_value = span_holds(directive, "=") || span_holds(directive, ";");
    while ((token = take_token(&directive)).size)
      if ((has_value && is_lasting_word(token)) || is_once_call(token))
        define(variables, name, 0, MACRO_WITH_STATIC);
  }
}

/* `head` ends before the function's name. */
static void define_accessor(const token_list *head, struct span body, struct map *variables) {
  SCOPED_FREE token_list tokens = tokens_of(body);
  size_t start = statement_start(head, head->count);
  bool gives_address = holds(head, start, head->count, "&") || holds(head, start, head->count, "*");
  if (gives_address && !holds(head, start, head->count, "const") &&
      (holds(&tokens, 0, tokens.count, "static") || holds(&tokens, 0, tokens.count, "thread_local")))
    define(variables, at(&tokens, 0), 0, ACCESSOR);
}

/* Gives the depth of classes after these tokens. */
static size_t define_in_gap(const struct state_source *source, const token_list *tokens, size_t depth,
                            struct map *variables) {
  for (size_t i = 0, start = 0; i < tokens->count; i++) {
    if (starts_statement(tokens, i)) {
      start = i;
      size_t end = i;
      while (!IS_ONE_OF(at(tokens, end), ";", "{", "=", "(")) end++;
      bool is_static = holds(tokens, i, end, "static");
      bool is_constant = holds(tokens, i, end, "const") && !holds(tokens, i, end, "*");
      uint64_t scope = is_static && !depth && !source->is_header ? source->scope : 0;
      if ((!depth || is_static) && !is_constant) define_variables(tokens, i, variables, scope, false);
    }
    if (is(tokens, i, "{"))
      depth += depth || !(holds(tokens, start, i, "namespace") || is(tokens, i - 1, "\""));
    if (is(tokens, i, "}") && depth && !--depth && is_name(at(tokens, i + 1)) && is(tokens, i + 2, ";"))
      define(variables, at(tokens, i + 1), 0, VARIABLE);
  }
  return depth;
}

void state_find_variables(const struct state_source *source, struct map *variables) {
  define_macros(source->code, variables);
  for (size_t body = 0, depth = 0; body <= source->bodies.count; body++) {
    SCOPED_FREE token_list gap = tokens_of(gap_before(source, body));
    if (body < source->bodies.count) {
      define_accessor(&gap, code_of_body(source, body), variables);
      gap.count = statement_start(&gap, gap.count);
    }
    depth = define_in_gap(source, &gap, depth, variables);
  }
}

/* ---- Uses ---- */

struct function_reader {
  const struct state_source *source;
  const struct map *variables;
  token_list tokens;
  struct map names; /* that the function declares or tests */
  uint64_t scope;
  bool has_copies; /* each with statics of its own */
  state_use_list *uses;
};

static void add_use(struct function_reader *reader, size_t i, uint64_t variable, bool reads,
                    enum state_write write) {
  struct span name = at(&reader->tokens, i);
  size_t end = statement_end(&reader->tokens, i);
  const char *last =
      span_end(reader->tokens.items[end < reader->tokens.count ? end : reader->tokens.count - 1]);
  LIST_ADD(reader->uses,
           (struct state_use){variable, name, at(&reader->tokens, 0), span_between(name.bytes, last),
                              lines_number_at(&reader->source->text.code, name.bytes), reads, write});
}

static bool only_looks(const token_list *tokens, size_t method) {
  return IS_ONE_OF(at(tokens, method), "size", "empty", "length", "count", "contains", "find", "end", "c_str",
                   "load", "lock", "unlock", "has_value");
}

/* Like `auto &slot = cache[key]`, `for (auto &each : all)` or `fill(&value)`. */
static bool gives_address(const token_list *tokens, size_t i) {
  if (is(tokens, i - 1, "&"))
    return !is_name(at(tokens, i - 2)) && !IS_ONE_OF(at(tokens, i - 2), ")", "]", "&");
  return IS_ONE_OF(at(tokens, i - 1), "=", ":") && IS_ONE_OF(at(tokens, i - 3), "&", "*") &&
         !holds(tokens, statement_start(tokens, i), i, "const");
}

static bool is_step(const token_list *tokens, size_t i) {
  return IS_ONE_OF(at(tokens, i), "+", "-") && span_equal(at(tokens, i), at(tokens, i + 1));
}

struct access {
  bool reads, writes;
};

/* Follows the members and elements after the name, to see what is done with the last. */
static struct access access_at(const token_list *tokens, size_t i, enum meaning meaning) {
  size_t next = meaning == ACCESSOR ? after_brackets(tokens, i + 1) : i + 1;
  bool changes = gives_address(tokens, i) ||
                 (meaning == ARRAY && IS_ONE_OF(at(tokens, i - 1), "(", ",") && !is(tokens, next, "["));
  while (IS_ONE_OF(at(tokens, next), "[", "(", ".") || (is(tokens, next, "-") && is(tokens, next + 1, ">"))) {
    changes |= is(tokens, next, "(") && !only_looks(tokens, next - 1);
    next = nesting_of(at(tokens, next)) ? after_brackets(tokens, next) : next + 2 + is(tokens, next, "-");
  }
  bool is_shift = IS_ONE_OF(at(tokens, next), "<", ">") && span_equal(at(tokens, next), at(tokens, next + 1));
  size_t sign = next + (is_shift ? 2 : IS_ONE_OF(at(tokens, next), "+", "-", "*", "/", "%", "&", "|", "^"));
  bool is_stepped_first = is_step(tokens, i - 2);
  bool assigns =
      (is(tokens, sign, "=") && !is(tokens, sign + 1, "=")) || is_step(tokens, next) || is_stepped_first;
  bool is_statement = IS_ONE_OF(at(tokens, i - 1 - (is_stepped_first ? 2 : 0)), ";", "{", "}", ")", "else");
  return (struct access){changes || !assigns || !is_statement, changes || assigns};
}

/* Whether no function of the program can run to give the static its value. */
static bool is_plain_value(const struct function_reader *reader, size_t first, size_t variable) {
  for (size_t i = first, end = statement_end(&reader->tokens, first); i < end; i++) {
    struct span token = at(&reader->tokens, i);
    if (i != variable && is_name(token) && !is_lasting_word(token) &&
        !IS_ONE_OF(token, "const", "volatile", "bool", "char", "short", "int", "long", "unsigned", "float",
                   "double", "void", "size_t", "true", "false", "nullptr", "NULL", "std", "mutex", "atomic",
                   "once_flag"))
      return false;
  }
  return true;
}

static void read_static(struct function_reader *reader, size_t i) {
  size_t variable = define_variables(&reader->tokens, i, &reader->names, 0, true);
  if (variable == SIZE_MAX || is_plain_value(reader, i, variable)) return;
  bool is_once = !reader->has_copies && !holds(&reader->tokens, i, variable, "thread_local");
  add_use(reader, variable, key_of(at(&reader->tokens, variable), reader->scope), true,
          is_once ? WRITES_FIRST_TIME : WRITES_ANY_TIME);
}

struct resolved {
  enum meaning meaning;
  uint64_t variable;
};

static struct resolved resolve(const struct function_reader *reader, struct span name) {
  enum meaning own = (enum meaning)map_get(&reader->names, key_of(name, 0));
  const uint64_t keys[] = {key_of(name, reader->source->scope), key_of(name, 0)};
  for (size_t i = 0; (!own || own == TESTED) && i < LENGTH(keys); i++)
    if (map_get(reader->variables, keys[i]))
      return (struct resolved){(enum meaning)map_get(reader->variables, keys[i]), keys[i]};
  return (struct resolved){own, key_of(name, reader->scope)};
}

/* A flag that is a member, an element or a parameter may be another each time. */
static void read_once_call(struct function_reader *reader, size_t i) {
  size_t flag = i + 2 + is(&reader->tokens, i + 2, "&");
  struct resolved found = resolve(reader, at(&reader->tokens, flag));
  bool is_once = found.meaning == VARIABLE && is(&reader->tokens, flag + 1, ",") && !reader->has_copies;
  add_use(reader, i, found.variable, true, is_once ? WRITES_FIRST_TIME : WRITES_ANY_TIME);
}

/* A member that one function both tests and sets may be filled on first use, in an object that lasts. */
static void read_name(struct function_reader *reader, size_t i, bool in_condition) {
  const token_list *tokens = &reader->tokens;
  struct span name = at(tokens, i);
  struct resolved found = resolve(reader, name);
  bool is_member = is(tokens, i - 1, ".") || (is(tokens, i - 1, ">") && is(tokens, i - 2, "-"));
  if (is_member && (found.meaning != TESTED || is(tokens, i + 1, "("))) found.meaning = UNKNOWN;
  if (found.meaning == MACRO_WITH_STATIC)
    return add_use(reader, i, key_of(name, reader->scope), true, WRITES_ANY_TIME);
  if (found.meaning == LOCAL || (found.meaning == ACCESSOR && !is(tokens, i + 1, "("))) return;
  if (!found.meaning) {
    if (!in_condition || is(tokens, i + 1, "(") || (is_member && !is(tokens, i - 3, "this"))) return;
    if (!map_get(&reader->names, key_of(name, 0))) define(&reader->names, name, 0, TESTED);
    found = (struct resolved){TESTED, key_of(name, reader->scope)};
  }
  struct access access = access_at(tokens, i, found.meaning);
  bool is_lazy = found.meaning == TESTED;
  add_use(reader, i, found.variable, is_lazy ? in_condition : access.reads,
          !access.writes ? WRITES_NOTHING
          : is_lazy      ? WRITES_FIRST_TIME
                         : WRITES_ANY_TIME);
}

/* A static of that name stays what it is. */
static void define_local(struct function_reader *reader, struct span name) {
  if (!map_get(&reader->names, key_of(name, 0))) define(&reader->names, name, 0, LOCAL);
}

static void read_function(struct function_reader *reader) {
  const token_list *tokens = &reader->tokens;
  size_t first = is(tokens, 1, "(") ? after_brackets(tokens, 1) : 0, condition_end = 0;
  for (size_t i = 2; i < first; i++) {
    if (is_name(at(tokens, i))) define(&reader->names, at(tokens, i), 0, LOCAL);
    reader->has_copies |= is(tokens, i, "auto");
  }
  for (size_t i = first; i < tokens->count; i++) {
    struct span token = at(tokens, i);
    if (span_is(token, "if") && is(tokens, i + 1, "(")) condition_end = after_brackets(tokens, i + 1);
    if (is_lasting_word(token) && !is_lasting_word(at(tokens, i - 1)))
      read_static(reader, i);
    else if (is_once_call(token))
      read_once_call(reader, i);
    else if (is_declared_at(tokens, i))
      define_local(reader, token);
    else if (is_name(token))
      read_name(reader, i, i < condition_end);
  }
}

/* `*depth` counts the classes around, from the outermost that is a template on. */
static bool leads_into_template(const token_list *gap, size_t *depth) {
  bool is_template = false;
  EACH(token, gap) {
    if (span_is(*token, "{")) *depth += *depth || is_template;
    if (span_is(*token, "}")) *depth -= *depth > 0;
    is_template = !IS_ONE_OF(*token, ";", "{", "}") && (is_template || span_is(*token, "template"));
  }
  return *depth || is_template;
}

state_use_list state_find_uses(const struct state_source *source, const struct map *variables) {
  state_use_list uses = {0};
  for (size_t body = 0, depth = 0; body < source->bodies.count; body++) {
    SCOPED_FREE token_list gap = tokens_of(gap_before(source, body));
    bool is_in_each_unit =
        source->is_header && holds(&gap, statement_start(&gap, gap.count), gap.count, "static");
    struct function_reader reader = {source,
                                     variables,
                                     tokens_of(code_of_body(source, body)),
                                     .scope = source->scope + 1 + body,
                                     .has_copies = leads_into_template(&gap, &depth) || is_in_each_unit,
                                     .uses = &uses};
    read_function(&reader);
    free(reader.tokens.items);
    map_free(&reader.names);
  }
  return uses;
}

struct state_source state_source_read(const char *path, const char *text, size_t size) {
  struct state_source source = {outline_blank(text, size, BLANK_COMMENTS_AND_LITERALS),
                                .bodies = bodies_find(text, size, SIZE_MAX), .scope = hash_text(path),
                                .is_header = !project_is_unit(path)};
  source.code = (struct span){source.text.copy, size};
  return source;
}

void state_source_free(struct state_source *source) {
  blanked_text_free(&source->text);
  free(source->bodies.items);
}
