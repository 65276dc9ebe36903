/* Namespaces and classes, down to the bodies of their functions. */
#include "instrument/cxx/scanner.h"

static void scan_scope(struct scanner *s, uint32_t name_begin, uint32_t name_end, uint32_t open) {
  struct class_scope outer = s->class;
  uint32_t name = 0, name_token = 0, outer_namespace = s->namespace;
  s->marks[open] |= MARK_READ;
  size_t prefix_size = s->prefix.size;
  for (uint32_t at = name_begin; at < name_end; at = skip_term(s, at)) {
    at = skip_attributes(s, at);
    if (at >= name_end || !is_name(s, at) || is_spelled(s, at, "final")) continue;
    name = symbol_at(s, name_token = at);
    s->marks[at] |= MARK_NO_USE;
    spell_tokens(s, at, at + 1, &s->prefix);
    buffer_add_text(&s->prefix, "::");
  }
  s->class = (struct class_scope){0};
  if (symbol_at(s, name_begin - 1) == K_CLASS)
    s->class = (struct class_scope){name, constructor_spaces(s, name, open),
                                    note_class(s, name_token, name_end, open)};
  if (symbol_at(s, name_begin - 1) == K_NAMESPACE && name) s->namespace = name;
  scan_declarations(s, open + 1, partner_of(s, open));
  s->namespace = outer_namespace;
  buffer_truncate(&s->prefix, prefix_size);
  s->class = outer;
}

/* head = ("class" | "namespace" | "enum") [qualified name] ["final"] [":" bases] "{"
 * Returns the "{", or 0 if the keyword only names a type. */
static uint32_t find_scope_body(const struct scanner *s, uint32_t keyword, uint32_t end, uint32_t *name_end) {
  uint32_t at = keyword + 1;
  for (bool named = false; (at = skip_attributes(s, at)) < end; at = skip_term(s, at)) {
    uint32_t symbol = symbol_at(s, at);
    if (is_name(s, at) ? named && !is_spelled(s, at, "final")
                       : symbol != S_SCOPE && symbol != K_CLASS && symbol != K_QUALIFIER)
      break;
    named = is_name(s, at);
  }
  *name_end = at;
  if (symbol_at(s, at) == ':')
    while (at < end && symbol_at(s, at) != '{' && symbol_at(s, at) != ';') at = skip_term(s, at);
  return at < end && symbol_at(s, at) == '{' ? at : 0;
}

uint32_t find_type_body(const struct scanner *s, uint32_t keyword, uint32_t end) {
  uint32_t name_end = 0;
  bool is_type = symbol_at(s, keyword) == K_CLASS || symbol_at(s, keyword) == K_ENUM;
  return is_type ? find_scope_body(s, keyword, end, &name_end) : 0;
}

uint32_t scan_class_or_namespace(struct scanner *s, uint32_t keyword, uint32_t end) {
  uint32_t name_end = 0;
  uint32_t open = find_scope_body(s, keyword, end, &name_end);
  if (!open) return keyword + 1;
  if (symbol_at(s, keyword) != K_ENUM) scan_scope(s, keyword + 1, name_end, open);
  return skip_group(s, open);
}

/* Walks back over the `Outer<T>::~` of a name. */
static uint32_t start_of_qualified_name(const struct scanner *s, uint32_t begin, uint32_t name) {
  uint32_t start = name;
  bool joined = false;
  for (uint32_t at = begin; at <= name; at = skip_term(s, at)) {
    uint32_t symbol = symbol_at(s, at);
    if (!joined && symbol != S_SCOPE) start = at;
    joined = (symbol == S_SCOPE && at > begin && symbol_at(s, at - 1) != K_BUILTIN_TYPE) || symbol == '~';
  }
  return start;
}

/* name = "operator" ("(" ")" | anything up to the parameters) */
static uint32_t skip_operator_name(const struct scanner *s, uint32_t at, uint32_t end) {
  at = symbol_at(s, at + 1) == '(' ? skip_group(s, at + 1) : at + 1;
  while (at < end && symbol_at(s, at) != '(' && symbol_at(s, at) != ';')
    at = symbol_at(s, at) == K_DECLTYPE && symbol_at(s, at + 1) == '(' ? skip_group(s, at + 1)
                                                                       : skip_term(s, at);
  return at;
}

/* initializers = ":" name ("(" ... ")" | "{" ... "}") ["..."] {"," ...}; a "{" after a name is not the body
 */
static uint32_t skip_initializers(const struct scanner *s, uint32_t at, uint32_t end) {
  for (; at < end && symbol_at(s, at) != ';'; at = skip_term(s, at)) {
    uint32_t before = symbol_at(s, at - 1);
    if (symbol_at(s, at) == '{' && (before == ')' || before == '}' || before == S_ELLIPSIS)) break;
  }
  return at;
}

static bool takes_parentheses(uint32_t symbol) {
  return symbol == K_ATTRIBUTE || symbol == K_DECLTYPE || symbol == K_NOEXCEPT || symbol == K_THROW ||
         symbol == K_ASM || symbol == K_STATIC_ASSERT || symbol == K_UNEVALUATED;
}

/* Notes the name and parameters, if this "(" follows a name. In `int (*f(int))(char)` they are inside. */
static void note_parameters(const struct scanner *s, uint32_t name, uint32_t open,
                            struct function_head *head) {
  uint32_t inner = open + 1;
  uint32_t owner = inner;
  while (is_name(s, owner) && symbol_at(s, skip_term(s, owner)) == S_SCOPE) owner = skip_term(s, owner) + 1;
  if (symbol_at(s, owner) == '*') inner = owner;
  while (symbol_at(s, inner) == '*' || symbol_at(s, inner) == '&') inner++;
  bool wraps_name = is_name(s, inner) && inner + 1 == partner_of(s, open) && symbol_at(s, inner + 2) == '(';
  if (wraps_name || (inner > open + 1 && is_name(s, inner) && symbol_at(s, inner + 1) == '(')) {
    head->name_begin = inner;
    head->name_end = inner + 1;
    head->parameters = inner + 1 + wraps_name;
  } else {
    head->name_begin = start_of_qualified_name(s, head->begin, name);
    head->name_end = head->parameters = open;
  }
}

/* Ends with a ";", a function's body, or the body of a namespace or linkage specification. */
static uint32_t scan_declaration(struct scanner *s, uint32_t begin, uint32_t end) {
  struct function_head head = {.begin = begin};
  uint32_t previous = begin;
  for (uint32_t at = begin, next = 0; at < end; previous = at, at = next) {
    uint32_t symbol = symbol_at(s, at);
    next = skip_term(s, at);
    if (symbol == ';' && head.parameters) note_function_declaration(s, &head, at);
    if (symbol == ';' && !s->class.spaces && is_wanted(s, at)) note_global(s, begin, at);
    if (symbol == ';' || symbol == S_DIRECTIVE) return next;
    if (symbol == K_ACCESS && symbol_at(s, next) == ':') return next + 1;
    head.body = find_old_style_body(s, head.parameters, at, end);
    if (head.body) {
      head.initializers = head.body;
      return scan_function(s, &head);
    }
    if (takes_parentheses(symbol) && symbol_at(s, next) == '(') {
      next = skip_group(s, next);
      pass_operand(s, at);
    } else if (symbol == K_REQUIRES) {
      next = skip_requires(s, at, end);
    } else if (symbol == K_NAMESPACE) {
      return scan_class_or_namespace(s, at, end);
    } else if ((symbol == K_CLASS || symbol == K_ENUM) && !head.parameters) {
      next = scan_class_or_namespace(s, at, end);
    } else if (symbol == K_OPERATOR && !head.parameters) {
      next = skip_operator_name(s, at, end);
    } else if (symbol == '=') {
      next = find_symbol(s, at, end, ';');
      scan_variable_initializer(s, begin, at, next);
    } else if (symbol == '(') {
      if (!head.parameters) note_parameters(s, previous, at, &head);
      scan_parentheses(s, begin, at);
    } else if (symbol == K_TRY) {
      head.has_try = true;
    } else if (symbol == ':' && head.parameters && !head.initializers) {
      head.initializers = at;
      next = skip_initializers(s, at, end);
    } else if (symbol == '{' && head.parameters && holds_statements(s, at)) {
      head.body = at;
      if (!head.initializers) head.initializers = at;
      return scan_function(s, &head);
    } else if (symbol == '{' && symbol_at(s, at - 1) == S_LITERAL) {
      scan_scope(s, at, at, at);
      return next;
    } else if (symbol == '{') {
      scan_variable_initializer(s, begin, at, next);
    }
  }
  return end;
}

void scan_declarations(struct scanner *s, uint32_t begin, uint32_t end) {
  if (!descend(s)) return;
  for (uint32_t at = begin, next = 0; at < end; at = next) {
    next = scan_declaration(s, at, end);
    if (is_wanted(s, at)) scan_unread(s, at, next); /* now, while the prefix names its scope */
  }
  ascend(s);
}
