#include "instrument/device/guesses.h"

#include <ctype.h>
#include <string.h>

#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "common/text/ascii.h"

/* From a loop on, the order of the text says nothing of the order in time. */
#define ANYWHERE UINT32_MAX

struct body_tokens {
  uint32_t begin, end; /* both 0 if it has no probes */
};

struct mention {
  uint32_t function;
  uint32_t place;    /* its token, or ANYWHERE */
  uint32_t last_use; /* the same, but the operators of a class that it names may be used anywhere */
  uint64_t name;
};

typedef LIST(struct mention) mention_list;

/* The hash of the word by which its callers know it. An operator goes by its class, and a lambda by the
 * function around it. */
static uint64_t known_by(const struct scanned_function *function) {
  const char *name = function->name, *end = strchrnul(name, '{');
  for (const char *at = name; (at = strstr(at, "operator")) && at < end; at++)
    if (!is_name_byte(at[strlen("operator")])) end = at;
  while (end > name && !is_name_byte(end[-1])) end--;
  const char *start = end;
  while (start > name && is_name_byte(start[-1])) start--;
  return hash_bytes(start, (size_t)(end - start));
}

static bool has_device_probes(const struct scanned_function *function) {
  return !function->only_if_generated && function->entry_probe != NOTES_NO_PROBE;
}

static struct map names_of_device_functions(const struct scan *scan) {
  struct map names = {0};
  EACH(function, &scan->functions)
    if (has_device_probes(function)) must(map_set(&names, known_by(function), true));
  return names;
}

static struct body_tokens *find_bodies(const struct unit *unit) {
  struct body_tokens *bodies = must_calloc(unit->scan.functions.count + 1, sizeof *bodies);
  EACH(scanned, &unit->scan.sites) {
    struct body_tokens *body = &bodies[scanned->function];
    if (!has_device_probes(&unit->scan.functions.items[scanned->function])) continue;
    if (!body->begin || scanned->token < body->begin) body->begin = scanned->token;
    if (scanned->token > body->end) body->end = scanned->token;
  }
  for (struct body_tokens *body = bodies; body < bodies + unit->scan.functions.count; body++)
    while (body->end && body->end < unit->tokens.end && unit->tokens.list.items[body->end].symbol != ';')
      body->end++;
  return bodies;
}

/* A grid's barrier traps unless the launch is cooperative. */
static bool spells_a_failure(const struct token *token, struct span text) {
  if (token->symbol == S_LITERAL) return span_holds(text, "trap;");
  return span_is(text, "__assert_fail") || span_is(text, "__assertfail") || span_is(text, "__trap") ||
         span_is(text, "__brkpt") || span_is(text, "this_grid");
}

/* Sets the place of each function's last failure, or leaves it 0. */
static mention_list read_bodies(const struct unit *unit, uint32_t *last_failures) {
  mention_list mentions = {0};
  SCOPED(map_free) struct map names = names_of_device_functions(&unit->scan);
  SCOPED_FREE struct body_tokens *bodies = find_bodies(unit);
  for (uint32_t function = 0; function < unit->scan.functions.count; function++)
    for (uint32_t at = bodies[function].begin + 1, place = 0; at < bodies[function].end; at++) {
      const struct token *token = &unit->tokens.list.items[at];
      /* A macro's `while (0)` is none. */
      bool is_loop = token->symbol == K_FOR || (token->symbol == K_WHILE && token[3].symbol != ')');
      place = is_loop || place == ANYWHERE ? ANYWHERE : at;
      if (token->symbol < FIRST_NAME && token->symbol != S_LITERAL) continue;
      struct span text = {unit->tokens.text + token->offset, token->length};
      uint64_t name = hash_span(text);
      if (spells_a_failure(token, text)) last_failures[function] = place;
      uint32_t last_use = token[1].symbol == '(' ? place : ANYWHERE;
      if (map_get(&names, name)) LIST_ADD(&mentions, (struct mention){function, place, last_use, name});
    }
  return mentions;
}

/* A call to a function that may fail is a failure too. */
static void spread_to_callers(const struct scan *scan, const mention_list *mentions,
                              uint32_t *last_failures) {
  SCOPED(map_free) struct map names = {0};
  for (size_t count = SIZE_MAX; count != names.count;) {
    count = names.count;
    EACH(mention, mentions)
      if (map_get(&names, mention->name) && mention->last_use > last_failures[mention->function])
        last_failures[mention->function] = mention->last_use;
    EACH(function, &scan->functions)
      if (last_failures[function - scan->functions.items]) must(map_set(&names, known_by(function), true));
  }
}

/* Marks what is called before a failure. */
static void mark_callees(const struct scan *scan, const mention_list *mentions, const uint32_t *last_failures,
                         bool *marks) {
  SCOPED(map_free) struct map names = {0};
  for (size_t count = SIZE_MAX; count != names.count;) {
    count = names.count;
    EACH(mention, mentions) {
      uint32_t last = last_failures[mention->function];
      if (marks[mention->function] || mention->place < last || last == ANYWHERE)
        must(map_set(&names, mention->name, true));
    }
    EACH(function, &scan->functions)
      marks[function - scan->functions.items] |=
          has_device_probes(function) && map_get(&names, known_by(function));
  }
}

bool *guess_early_functions(const struct unit *unit) {
  size_t count = unit->scan.functions.count;
  bool *marks = must_calloc(count + 1, sizeof *marks);
  SCOPED_FREE uint32_t *last_failures = must_calloc(count + 1, sizeof *last_failures);
  mention_list mentions = read_bodies(unit, last_failures);
  spread_to_callers(&unit->scan, &mentions, last_failures);
  mark_callees(&unit->scan, &mentions, last_failures, marks);
  for (size_t i = 0; i < count; i++) marks[i] |= last_failures[i] != 0;
  free(mentions.items);
  return marks;
}

/* A library's kernel has the functor or the lambda that it calls among its arguments. */
static bool symbol_has_any(struct span symbol, const struct map *names) {
  for (const char *at = symbol.bytes; at < span_end(symbol); at++) {
    char *part = NULL;
    size_t length = isdigit((unsigned char)*at) ? strtoul(at, &part, 10) : 0;
    if (length && length <= (size_t)(span_end(symbol) - part) && map_get(names, hash_bytes(part, length)))
      return true;
  }
  return map_get(names, hash_span(symbol));
}

bool *guess_probed_kernels(const struct unit *unit, const struct ptx *plain) {
  bool *marks = must_calloc(plain->functions.count + 1, sizeof *marks);
  SCOPED(map_free) struct map names = names_of_device_functions(&unit->scan);
  EACH(function, &plain->functions)
    marks[function - plain->functions.items] = function->is_kernel && symbol_has_any(function->name, &names);
  return marks;
}
