#include "instrument/unit/folded_calls.h"

#include <string.h>

#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/span.h"
#include "common/text/ascii.h"

static const char cause[] = "with probes, nvcc could not evaluate it at compile time";

enum { MAX_NARROW_ATTEMPTS = 6 };

/* From the likeliest. */
enum suspicion {
  MEMBER_OF_THE_CONSTANT,
  CALLED_BY_ONE_LEFT_OUT,
  HOLDS_THE_LINE,
  NAMED_ON_THE_LINE,
  CALLS_ONE_LEFT_OUT,
  A_CONSTRUCTOR,
  AN_OPERATOR,
  ANY_CONSTEXPR,
  NO_SUSPECT
};

/* The maps are sets of names, but for `lines`. */
struct search {
  const struct tokens *tokens;
  struct map constants, types, on_the_lines, left_out, called, lines;
  bool wants_object;        /* a variable of the device's could not be initialised */
  bool *is_in_one_left_out; /* for each token */
};

static void search_free(struct search *search) {
  map_free(&search->constants);
  map_free(&search->types);
  map_free(&search->on_the_lines);
  map_free(&search->left_out);
  map_free(&search->called);
  map_free(&search->lines);
  free(search->is_in_one_left_out);
}

static void add_name(struct map *set, struct span name) {
  must(map_set(set, hash_span(name), 1));
}

static bool has_name(const struct map *set, struct span name) {
  return map_get(set, hash_span(name));
}

static uint32_t symbol_at(const struct search *search, uint32_t at) {
  return search->tokens->list.items[at].symbol;
}

static struct span spelling_at(const struct search *search, uint32_t at) {
  const struct token *token = &search->tokens->list.items[at];
  return (struct span){search->tokens->text + token->offset, token->length};
}

static void add_names(const struct search *search, uint32_t begin, uint32_t end, struct map *set) {
  for (uint32_t at = begin; at < end; at++)
    if (symbol_at(search, at) >= FIRST_NAME) add_name(set, spelling_at(search, at));
}

static struct span name_ending_at(const char *start, const char *end) {
  const char *at = end;
  while (at > start && is_name_byte(at[-1])) at--;
  return span_between(at, end);
}

static uint64_t line_key(uint32_t file, uint32_t line) {
  return (uint64_t)file << 32 | line;
}

static bool is_on_a_line(const struct search *search, uint32_t at) {
  const struct token *token = &search->tokens->list.items[at];
  return map_get(&search->lines, line_key(token->file, token->line));
}

/* Appends the line of the messages that holds `at`, up to there. */
static struct span add_error(const char *messages, const char *at, struct buffer *errors) {
  const char *newline = memrchr(messages, '\n', (size_t)(at - messages));
  struct span error = span_between(newline ? newline + 1 : messages, at);
  buffer_printf(errors, "%.*s\n", SPAN(error));
  return error;
}

/* error = place ": error: " ("identifier \"" scope "::" name "\" is undefined in device code" | "dynamic
 * ...") */
static void read_errors(const struct unit *unit, const char *messages, struct search *search) {
  SCOPED(buffer_free) struct buffer errors = {0};
  for (const char *at = messages; (at = strstr(at, "\" is undefined in device code")); at++)
    add_name(&search->constants, name_ending_at(add_error(messages, at, &errors).bytes, at));
  for (const char *at = messages; (at = strstr(at, " initialization is not supported for a")); at++) {
    add_error(messages, at, &errors);
    search->wants_object = true;
  }
  struct source_lines lines = unit_find_errors(unit, buffer_text(&errors));
  EACH(place, &lines.list) must(map_set(&search->lines, line_key(place->file, place->line), 1));
  for (uint32_t at = 1; lines.list.count && at < unit->tokens.end; at++)
    if (is_on_a_line(search, at)) add_names(search, at, at + 1, &search->on_the_lines);
  free(lines.list.items);
}

static uint32_t declaration_start(const struct search *search, uint32_t at) {
  while (!ends_declaration(symbol_at(search, at - 1))) at--;
  return at;
}

static uint32_t declaration_end(const struct search *search, uint32_t at) {
  while (!ends_declaration(symbol_at(search, at))) at++;
  return at;
}

static bool is_declared_with(const struct search *search, uint32_t name, uint32_t symbol) {
  for (uint32_t at = declaration_start(search, name); at < name; at++)
    if (symbol_at(search, at) == symbol) return true;
  return false;
}

/* Not a scope, nor a template's argument. */
static void add_types(struct search *search, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin, depth = 0; at < end; at++) {
    depth += (symbol_at(search, at) == '<') - (depth && symbol_at(search, at) == '>');
    if (!depth && symbol_at(search, at + 1) != S_SCOPE) add_names(search, at, at + 1, &search->types);
  }
}

/* It goes backwards, so that it meets an alias after what uses it. */
static void find_types(struct search *search) {
  for (uint32_t at = search->tokens->end; --at;) {
    uint32_t next = symbol_at(search, at + 1);
    if (symbol_at(search, at) < FIRST_NAME || (next != '=' && next != '{' && next != ';' && next != '['))
      continue;
    struct span name = spelling_at(search, at);
    bool is_constant = has_name(&search->constants, name) && is_declared_with(search, at, K_CONSTEXPR);
    bool is_alias = has_name(&search->types, name) && is_declared_with(search, at, K_ALIAS);
    if (!is_constant && !is_alias) continue;
    bool type_follows = is_alias || is_declared_with(search, at, K_AUTO);
    add_types(search, declaration_start(search, at), type_follows ? declaration_end(search, at) : at);
  }
}

/* The "}" of the function whose name is at `at`. Before a body, braces hold a member's initialiser. */
static uint32_t function_end(const struct search *search, uint32_t at) {
  const struct token *list = search->tokens->list.items;
  for (; at < search->tokens->end; at++) {
    if (list[at].partner > at) at = list[at].partner;
    if (list[at].symbol == '}' && list[at + 1].symbol != ',' && list[at + 1].symbol != '{') break;
  }
  return at;
}

/* Without its scope. That of any operator is "operator". */
static struct span own_name(const char *path) {
  const char *word = strstr(path, "operator");
  return name_ending_at(path, word ? word + strlen("operator") : path + strlen(path));
}

static void find_those_left_out(const struct unit *unit, struct search *search) {
  search->is_in_one_left_out = must_calloc(unit->tokens.list.count, sizeof(bool));
  EACH(found, &unit->scan.sites) {
    if (found->site.kind != SITE_FUNCTION || found->function >= unit->options.function_cause_count ||
        unit->options.function_causes[found->function] != cause)
      continue;
    uint32_t end = function_end(search, found->token);
    add_name(&search->left_out, own_name(found->site.text));
    add_names(search, found->token + 1, end, &search->called);
    memset(search->is_in_one_left_out + found->token, true, end - found->token);
  }
}

static enum suspicion judge(const struct search *search, const struct scanned_site *function) {
  if (search->is_in_one_left_out[function->token]) return CALLED_BY_ONE_LEFT_OUT;
  if (!is_declared_with(search, function->token, K_CONSTEXPR)) return NO_SUSPECT;
  const char *path = function->site.text;
  struct span name = own_name(path),
              class = name_ending_at(path, name.bytes - path >= 2 ? name.bytes - 2 : path);
  bool is_operator = span_is(name, "operator"), is_named = has_name(&search->on_the_lines, name);
  bool constructs =
      search->wants_object && class.size == name.size && !memcmp(class.bytes, name.bytes, name.size);
  if (constructs && is_named) return MEMBER_OF_THE_CONSTANT;
  if (has_name(&search->types, class) && (is_operator || is_named)) return MEMBER_OF_THE_CONSTANT;
  if (has_name(&search->called, name)) return CALLED_BY_ONE_LEFT_OUT;
  bool is_caller = false;
  for (uint32_t at = function->token, end = function_end(search, at); at < end; at++) {
    if (is_on_a_line(search, at)) return HOLDS_THE_LINE;
    is_caller |= symbol_at(search, at) >= FIRST_NAME && has_name(&search->left_out, spelling_at(search, at));
  }
  if (is_named) return NAMED_ON_THE_LINE;
  if (constructs) return A_CONSTRUCTOR;
  return is_caller ? CALLS_ONE_LEFT_OUT : is_operator ? AN_OPERATOR : ANY_CONSTEXPR;
}

/* Its path is like "scope::Class::{initializer}". */
static enum suspicion judge_initializer(const struct search *search, const char *path) {
  const char *end = strrchr(path, ':');
  if (!search->wants_object || !end) return NO_SUSPECT;
  return has_name(&search->on_the_lines, name_ending_at(path, end - 1)) ? MEMBER_OF_THE_CONSTANT
                                                                        : A_CONSTRUCTOR;
}

static enum suspicion suspicion_of(const struct unit *unit, const struct search *search,
                                   const struct scanned_site *found) {
  const struct scanned_function *function = &unit->scan.functions.items[found->function];
  bool may_run = unit->has_relaxed_constexpr || !function->only_if_generated || search->wants_object;
  if (found->site.probe == NOTES_NO_PROBE || !may_run) return NO_SUSPECT;
  if (function->is_initializer) return judge_initializer(search, function->name);
  return found->site.kind == SITE_FUNCTION ? judge(search, found) : NO_SUSPECT;
}

bool leave_out_folded_calls(struct unit *unit, const char *messages, unsigned attempt) {
  SCOPED(search_free) struct search search = {.tokens = &unit->tokens};
  read_errors(unit, messages, &search);
  if (!search.constants.count && !search.wants_object) return false;
  find_types(&search);
  find_those_left_out(unit, &search);
  enum suspicion likeliest = ANY_CONSTEXPR;
  EACH(found, &unit->scan.sites) {
    enum suspicion suspicion = suspicion_of(unit, &search, found);
    if (attempt < MAX_NARROW_ATTEMPTS && suspicion < likeliest) likeliest = suspicion;
  }
  bool any = false;
  EACH(found, &unit->scan.sites)
    if (suspicion_of(unit, &search, found) <= likeliest) any |= unit_leave_out(unit, found->function, cause);
  return any;
}
