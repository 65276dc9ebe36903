/* What a function's specifiers say, and those of its earlier declarations. */
#include <string.h>

#include "common/hash.h"
#include "instrument/cxx/scanner.h"

static void read_attributes(const struct scanner *s, uint32_t open, struct traits *traits) {
  if (symbol_at(s, open + 1) != '(') return;
  for (uint32_t at = open + 2; at < partner_of(s, open); at = skip_group(s, at)) {
    if (is_spelled(s, at, "device") || is_spelled(s, at, "global") || is_spelled(s, at, "shared") ||
        is_spelled(s, at, "constant") || is_spelled(s, at, "managed"))
      traits->spaces |= RUNS_ON_DEVICE;
    if (is_spelled(s, at, "tile") || is_spelled(s, at, "tile_global")) traits->spaces |= RUNS_ON_TILES;
    if (is_spelled(s, at, "host")) traits->spaces |= RUNS_ON_HOST;
    traits->is_kernel |= is_spelled(s, at, "global") || is_spelled(s, at, "tile_global");
    traits->is_naked |= is_spelled(s, at, "naked") || is_spelled(s, at, "__naked__");
  }
}

struct traits read_specifiers(const struct scanner *s, uint32_t begin, uint32_t end) {
  struct traits traits = {0};
  for (uint32_t at = begin; at < end; at = skip_term(s, at)) {
    uint32_t symbol = symbol_at(s, at);
    if (symbol == K_ATTRIBUTE && symbol_at(s, at + 1) == '(') read_attributes(s, at + 1, &traits);
    traits.is_constexpr |= symbol == K_CONSTEXPR;
    traits.is_consteval |= symbol == K_CONSTEVAL;
  }
  return traits;
}

/* Lambdas and local classes run where the function around them does. */
unsigned default_spaces(const struct scanner *s) {
  return s->body ? s->body->spaces : s->options->is_all_for_device ? RUNS_ON_DEVICE : RUNS_ON_HOST;
}

unsigned constructor_spaces(const struct scanner *s, uint32_t name, uint32_t open) {
  unsigned spaces = 0;
  for (uint32_t at = open + 1, start = at; name && is_wanted(s, open) && at < partner_of(s, open);
       at = skip_term(s, at)) {
    if (symbol_at(s, at - 1) == ';' || symbol_at(s, at - 1) == '}') start = at;
    if (is_spelled(s, at, "using") && symbol_at(s, at + 2) != '=') spaces |= default_spaces(s); /* a base's */
    if (symbol_at(s, at) != name || symbol_at(s, at + 1) != '(' || symbol_at(s, at - 1) == '~') continue;
    unsigned own = read_specifiers(s, start, at).spaces;
    spaces |= own ? own : default_spaces(s);
  }
  return spaces ? spaces : default_spaces(s);
}

uint32_t own_name_of(const struct scanner *s, const struct function_head *head) {
  uint32_t name = head->name_begin;
  while (symbol_at(s, name) != K_OPERATOR && skip_term(s, name) < head->name_end) name = skip_term(s, name);
  return name;
}

uint32_t class_of_function(const struct scanner *s, const struct function_head *head) {
  uint32_t class = s->class.name;
  for (uint32_t at = head->name_begin, name = own_name_of(s, head); at < name; at = skip_term(s, at))
    if (is_name(s, at)) class = symbol_at(s, at);
  return class;
}

void add_function_name(struct scanner *s, const struct function_head *head) {
  if (head->is_unrecognised)
    buffer_add_text(&s->prefix, "{unknown}");
  else if (is_lambda(head))
    buffer_printf(&s->prefix, "{lambda()#%u}", s->body ? s->body->lambda_count : 1);
  for (uint32_t at = head->name_begin; at < head->name_end; at = skip_term(s, at)) {
    bool is_operator = symbol_at(s, at) == K_OPERATOR;
    spell_tokens(s, at, is_operator ? head->name_end : at + 1, &s->prefix);
    if (is_operator) break;
  }
}

/* Leaves out what two declarations may spell differently: names, qualifiers and default arguments. */
static uint64_t hash_parameter_types(const struct scanner *s, uint32_t open, uint64_t hash) {
  uint32_t close = partner_of(s, open);
  bool has_type = false;
  for (uint32_t at = open + 1; at < close; at++) {
    if (symbol_at(s, at) == '=' && (at = find_symbol(s, at, close, ',')) == close) break;
    uint32_t symbol = symbol_at(s, at);
    if (symbol == K_CONST || symbol == K_QUALIFIER || symbol == S_SCOPE || symbol_at(s, at + 1) == S_SCOPE ||
        (is_name(s, at) && has_type))
      continue;
    has_type = symbol != ',' && symbol != '<';
    hash = hash_more(hash, s->text + s->tokens[at].offset, s->tokens[at].length);
  }
  return hash;
}

/* The last two parts of the name will do, since a using-directive can stand for the others. */
uint64_t hash_signature(struct scanner *s, const struct function_head *head) {
  size_t prefix_size = s->prefix.size;
  add_function_name(s, head);
  const char *name = buffer_text(&s->prefix);
  for (const char *first = NULL; (first = strstr(name, "::")) && strstr(first + 2, "::");) name = first + 2;
  uint64_t hash = hash_text(name);
  buffer_truncate(&s->prefix, prefix_size);
  return hash_parameter_types(s, head->parameters, hash);
}

void note_function_declaration(struct scanner *s, const struct function_head *head, uint32_t end) {
  if (!is_wanted(s, head->parameters)) return;
  note_function_name(s, head, 0);
  note_definition(s, head, end);
  unsigned spaces = read_specifiers(s, head->begin, end).spaces;
  if (!spaces) return;
  uint64_t key = hash_signature(s, head);
  must(map_set(&s->declared_spaces, key, map_get(&s->declared_spaces, key) | spaces));
}

/* A definition that says nothing is for the host, and for wherever it was declared to run. */
struct traits read_traits(struct scanner *s, const struct function_head *head) {
  struct traits traits = read_specifiers(s, head->begin, head->initializers);
  if (traits.spaces) return traits;
  traits.spaces = default_spaces(s);
  if (!is_lambda(head) && head->parameters)
    traits.spaces |= (unsigned)map_get(&s->declared_spaces, hash_signature(s, head));
  return traits;
}

void learn_device_names(struct scanner *s, uint32_t end) {
  for (uint32_t at = 1, start = 1; at < end; start = ++at) {
    struct traits traits = {0};
    for (; at < end && !ends_declaration(symbol_at(s, at)); at = skip_group(s, at))
      if (symbol_at(s, at) == K_ATTRIBUTE && symbol_at(s, at + 1) == '(') read_attributes(s, at + 1, &traits);
    for (; traits.spaces & ~RUNS_ON_HOST && start < at; start++)
      s->names[symbol_at(s, start)].is_for_device = true;
  }
}

bool stays_on_host(const struct scanner *s, const struct function_head *head, struct traits traits) {
  if (s->body || traits.spaces != RUNS_ON_HOST || traits.is_constexpr || head->name_begin == head->name_end)
    return false;
  uint32_t name = own_name_of(s, head), symbol = symbol_at(s, name);
  return is_name(s, name) && symbol != class_of_function(s, head) && !s->names[symbol].is_for_device;
}
