/* Lists what each name is declared as, and reads the bases and members of a class. */
#include "instrument/cxx/scanner.h"

static void add_definition(struct scanner *s, struct definition definition) {
  if (!is_name(s, definition.name)) return;
  struct name *name = &s->names[symbol_at(s, definition.name)];
  definition.previous = name->definition;
  LIST_ADD(&s->definitions, definition);
  name->definition = (uint32_t)s->definitions.count;
}

uint32_t note_class(struct scanner *s, uint32_t name, uint32_t bases, uint32_t open) {
  if (!name) return 0;
  add_definition(s, (struct definition){DEFINES_CLASS, name, .begin = bases, .body = open});
  s->names[symbol_at(s, name)].is_own_class |= is_wanted(s, open);
  return (uint32_t)s->definitions.count;
}

void note_definition(struct scanner *s, const struct function_head *head, uint32_t end) {
  uint32_t name = own_name_of(s, head);
  if (symbol_at(s, name - 1) == '~' || !head->parameters) return;
  add_definition(s, (struct definition){DEFINES_FUNCTION, name, .begin = head->parameters,
                                        .initializers = head->initializers, .body = head->body, .end = end,
                                        .class = s->class.definition, .signature = hash_signature(s, head),
                                        .function = (uint32_t)s->scan->functions.count,
                                        .is_constructor = class_of_function(s, head) == symbol_at(s, name)});
}

static void note_alias(struct scanner *s, uint32_t keyword, uint32_t end) {
  bool is_using = is_spelled(s, keyword, "using");
  uint32_t equals = skip_attributes(s, keyword + 2);
  if (is_using && symbol_at(s, equals) != '=') return;
  uint32_t begin = (is_using ? equals : keyword) + 1, last = begin;
  while (last < end && symbol_at(s, last) != ';' && !is_closing(symbol_at(s, last)))
    last = skip_group(s, last);
  struct part part = {0};
  read_part(s, begin, last, is_using, &part);
  add_definition(
      s, (struct definition){DEFINES_ALIAS, is_using ? keyword + 1 : part.name, .begin = begin, .end = last});
}

/* At the latest, since it may pass over some functions that follow. */
static uint32_t end_of_template(const struct scanner *s, uint32_t at) {
  while (symbol_at(s, at) != ';' && symbol_at(s, at) != S_END && !is_closing(symbol_at(s, at)) &&
         (symbol_at(s, at) != K_TEMPLATE || symbol_at(s, at - 1) != '}'))
    at = skip_group(s, at);
  return at;
}

static void note_template_parameters(struct scanner *s, uint32_t open) {
  uint32_t end = end_of_template(s, open);
  for (uint32_t at = open + 1, after = skip_angles(s, open); at < after; at = skip_term(s, at)) {
    uint32_t before = at - 1 - (symbol_at(s, at - 1) == S_ELLIPSIS);
    if ((symbol_at(s, before) == K_CLASS || symbol_at(s, before) == K_QUALIFIER || is_name(s, before)) &&
        symbol_at(s, at + 1) != S_SCOPE)
      add_definition(s, (struct definition){DEFINES_PARAMETER, .name = at, .end = end});
  }
}

void note_other_types(struct scanner *s, uint32_t end) {
  for (uint32_t at = 1; at < end; at++) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol == K_ALIAS) note_alias(s, at, end);
    if (symbol == K_ENUM)
      add_definition(
          s, (struct definition){DEFINES_ENUM,
                                 .name = skip_attributes(s, at + 1 + (symbol_at(s, at + 1) == K_CLASS))});
    if (!is_wanted(s, at)) continue;
    if (symbol == K_TEMPLATE && symbol_at(s, at + 1) == '<') note_template_parameters(s, at + 1);
    if (!s->names[symbol].first_own_use) s->names[symbol].first_own_use = at;
  }
}

/* Gives its last token. */
static uint32_t skip_member_function(const struct scanner *s, uint32_t at, uint32_t end) {
  for (; at < end && symbol_at(s, at) != ';'; at = skip_group(s, at)) {
    uint32_t next = symbol_at(s, skip_group(s, at));
    if (symbol_at(s, at) == '{' && next != ',' && next != '{' && next != K_CATCH && next != S_ELLIPSIS)
      return partner_of(s, at);
  }
  return at;
}

static bool starts_no_data(const struct scanner *s, uint32_t at) {
  uint32_t symbol = symbol_at(s, at);
  return symbol == '(' || symbol == K_STATIC || symbol == K_STATIC_ASSERT || symbol == K_ALIAS ||
         symbol == K_OPERATOR || (symbol == K_TEMPLATE && symbol_at(s, at + 1) == '<') ||
         is_spelled(s, at, "friend");
}

/* Takes in one specifier or piece of a declarator, and gives the position after it. */
static uint32_t read_specifier(const struct scanner *s, uint32_t at, uint32_t end, bool is_type,
                               struct part *part) {
  uint32_t symbol = symbol_at(s, at), body = find_type_body(s, at, end);
  if (body) {
    part->is_scalar = symbol == K_ENUM;
    part->type = at;
    return skip_group(s, body);
  }
  if (symbol == K_DECLTYPE) {
    part->type = at;
    return skip_group(s, at + 1);
  }
  part->is_virtual |= is_spelled(s, at, "virtual");
  part->is_dependent |= is_spelled(s, at, "typename");
  part->is_scalar |= symbol == K_BUILTIN_TYPE;
  part->is_indirect |= symbol == '*' || symbol == '&' || symbol == S_AND;
  part->is_array |= symbol == '[';
  bool names_type = is_type || symbol_at(s, at - 1) == S_SCOPE || (!part->type && !part->is_scalar);
  if (is_name(s, at)) *(names_type ? &part->type : &part->name) = at;
  return skip_term(s, at);
}

uint32_t read_part(const struct scanner *s, uint32_t at, uint32_t end, bool is_type, struct part *part) {
  *part = symbol_at(s, at - 1) == ',' && !is_type
              ? (struct part){part->type, .is_scalar = part->is_scalar, .is_dependent = part->is_dependent}
              : (struct part){0};
  while ((at = skip_attributes(s, at)) < end && symbol_at(s, at) != ',' && symbol_at(s, at) != ';') {
    uint32_t symbol = symbol_at(s, at);
    bool is_width = symbol == ':' && symbol_at(s, at - 1) != K_ACCESS;
    if (!part->value && (symbol == '=' || symbol == '{' || is_width)) part->value = at;
    if (part->value) {
      at = skip_term(s, at);
    } else if (symbol == '(' && symbol_at(s, at + 1) == '*') { /* like `void (*call)(int)` */
      part->is_indirect = true;
      part->name = partner_of(s, at) - 1;
      at = skip_group(s, skip_group(s, at));
    } else if (starts_no_data(s, at)) {
      *part = (struct part){0};
      return skip_member_function(s, at, end);
    } else {
      at = read_specifier(s, at, end, is_type, part);
    }
  }
  part->end = at < end ? at : end;
  if (!part->value) part->value = part->end;
  return part->end;
}

bool is_data_member(const struct scanner *s, const struct part *part) {
  bool is_anonymous = symbol_at(s, part->type) == K_CLASS && symbol_at(s, part->type + 1) == '{';
  return part->name || is_anonymous;
}

const struct definition *definition_at(const struct scanner *s, uint32_t number) {
  return number ? &s->definitions.items[number - 1] : NULL;
}

bool find_member(const struct scanner *s, uint32_t open, uint32_t name, struct part *part) {
  *part = (struct part){0};
  for (uint32_t at = open + 1; at < partner_of(s, open); at++) {
    at = read_part(s, at, partner_of(s, open), false, part);
    if (part->name && symbol_at(s, part->name) == name) return true;
  }
  return false;
}
