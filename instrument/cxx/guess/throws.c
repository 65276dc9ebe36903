/* A constructor's first probe is in an initialiser's argument or in its body, and a base or member may throw
 * before that. Where the covered files show one that can, the constructor's entry is never missed. */
#include "common/scoped.h"
#include "instrument/cxx/scanner.h"

static const char MAY_BE_UNSEEN[] = "a base or member may throw before this constructor's first probe";

enum { MAX_ROUNDS = 16 };

static bool may_throw(const struct scanner *s, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin; at < end; at++) {
    if (symbol_at(s, at) == K_THROW) return true;
    if (!is_name(s, at)) continue;
    uint32_t after = skip_term(s, at);
    bool is_called = symbol_at(s, after) == '(' || symbol_at(s, after) == '{' || is_name(s, after);
    if (is_called &&
        (s->names[symbol_at(s, at)].may_throw || is_spelled(s, at, "exit") || is_spelled(s, at, "abort")))
      return true;
  }
  return false;
}

/* The bracket after that name in a constructor's initialisers, or 0. */
static uint32_t find_initializer(const struct scanner *s, const struct definition *definition,
                                 uint32_t name) {
  uint32_t at = find_symbol(s, definition->initializers, definition->body, name);
  return at < definition->body ? skip_term(s, at) : 0;
}

/* A base or a member. */
struct part {
  uint32_t type, name; /* symbols; the type is 0 for a pointer or reference */
  uint32_t value, end; /* its default initialiser */
};

static bool part_may_throw(const struct scanner *s, struct part part, uint32_t open) {
  if (open) part.value = open, part.end = skip_group(s, open);
  const struct name *type = &s->names[part.type];
  bool is_default = part.value == part.end || (part.value + 2 == part.end && symbol_at(s, part.value) != '=');
  return is_default ? type->may_throw_by_default : type->may_throw || may_throw(s, part.value, part.end);
}

/* Reads up to a comma or the end of a declaration. `part` starts with the type of the one before, if that
 * goes on. */
static uint32_t read_part(const struct scanner *s, uint32_t at, uint32_t end, struct part *part) {
  bool is_data = true, is_indirect = false;
  for (; at < end && (symbol_at(s, at) != ',' || !is_data) && symbol_at(s, at) != ';';
       at = skip_term(s, at)) {
    if ((at = skip_attributes(s, at)) >= end) break;
    uint32_t symbol = symbol_at(s, at);
    if (symbol == '{' && !is_data) {
      *part = (struct part){0};
      uint32_t next = symbol_at(s, skip_group(s, at));
      if (next != ',' && next != '{') return partner_of(s, at); /* a body, and no initialiser */
    }
    if (part->value) continue;
    if (symbol == '=' || symbol == '{') part->value = at;
    is_data &= symbol != '(' && symbol != K_STATIC && symbol != K_ALIAS && symbol != K_CLASS &&
               symbol != K_ENUM && symbol != K_OPERATOR;
    is_indirect |= symbol == '*' || symbol == '&' || symbol == S_AND;
    if (!is_name(s, at)) continue;
    if (part->name) part->type = part->name;
    part->name = symbol;
  }
  *part = (struct part){is_indirect ? 0 : part->type, is_data ? part->name : 0,
                        part->value ? part->value : at, at};
  return at;
}

/* Goes through the bases and members in the order in which they are made. */
static bool parts_may_throw(const struct scanner *s, const struct definition *definition, bool until_probe) {
  uint32_t delegates = find_initializer(s, definition, definition->name);
  if (delegates)
    return !(until_probe && s->marks[delegates] & MARK_PROBED) &&
           part_may_throw(s, (struct part){definition->name, .end = 0}, delegates);
  struct part part = {0};
  for (uint32_t at = definition->bases + (definition->bases < definition->members);
       at < partner_of(s, definition->members); at++) {
    if (at == definition->members) continue;
    bool is_base = at < definition->members;
    part = (struct part){symbol_at(s, at - 1) == ',' ? part.type : 0, .end = 0};
    at = read_part(s, at, is_base ? definition->members : partner_of(s, definition->members), &part);
    if (is_base) part.type = part.name;
    if (!part.name) continue;
    uint32_t open = find_initializer(s, definition, part.name);
    if (open && until_probe && s->marks[open] & MARK_PROBED) return false;
    if (part_may_throw(s, part, open)) return true;
  }
  return false;
}

/* True if that is news. */
static bool learn_from(struct scanner *s, const struct definition *definition) {
  struct name *name = &s->names[definition->name];
  bool is_class = !definition->body;
  if (is_class && name->has_constructor) return false;
  if (name->may_throw && (name->may_throw_by_default || !definition->needs_no_arguments)) return false;
  if (!may_throw(s, definition->body, definition->end) &&
      !(definition->members && parts_may_throw(s, definition, false)))
    return false;
  name->may_throw = true;
  name->may_throw_by_default |= definition->needs_no_arguments;
  return true;
}

void note_class(struct scanner *s, uint32_t name, uint32_t bases, uint32_t open) {
  if (!name || !is_wanted(s, open)) return;
  LIST_ADD(&s->definitions,
           (struct definition){name, .bases = bases, .members = open, .needs_no_arguments = true});
  s->names[name].class = (uint32_t)s->definitions.count;
}

void note_definition(struct scanner *s, const struct function_head *head, uint32_t end) {
  uint32_t at = own_name_of(s, head);
  if (!is_name(s, at) || symbol_at(s, at - 1) == '~' || !head->parameters) return;
  struct definition definition = {symbol_at(s, at), head->initializers, head->body, end,
                                  .function = (uint32_t)s->scan->functions.count};
  struct name *name = &s->names[definition.name];
  if (name->class && class_of_function(s, head) == definition.name) {
    uint32_t close = partner_of(s, head->parameters);
    uint32_t first_end = find_symbol(s, head->parameters + 1, close, ',');
    definition.bases = s->definitions.items[name->class - 1].bases;
    definition.members = s->definitions.items[name->class - 1].members;
    definition.needs_no_arguments =
        head->parameters + 1 == close || find_symbol(s, head->parameters + 1, first_end, '=') < first_end;
    name->has_constructor = true;
  }
  LIST_ADD(&s->definitions, definition);
}

void excuse_unseen_entries(struct scanner *s) {
  if (s->options->side != SIDE_HOST || is_c(s)) return;
  bool changed = true;
  for (int round = 0; changed && round < MAX_ROUNDS; round++) {
    changed = false;
    EACH(definition, &s->definitions) changed |= learn_from(s, definition);
  }
  SCOPED_FREE uint32_t *unseen_until = must_calloc(s->scan->functions.count + 1, sizeof *unseen_until);
  EACH(definition, &s->definitions)
    if (definition->body && definition->members && parts_may_throw(s, definition, true))
      unseen_until[definition->function] = definition->initializers;
  EACH(scanned, &s->scan->sites)
    if (scanned->token < unseen_until[scanned->function] && !scanned->site.cause)
      scanned->site.cause = MAY_BE_UNSEEN;
}
