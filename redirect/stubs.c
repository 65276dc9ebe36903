#include "redirect/loaded_object.h"
#include "redirect/redirect.h"

static struct redirection pool[REDIRECTION_COUNT];

/* Every register that can hold an integer argument. The stack is left as it is, since a stub ends in a jump;
 * so is the return address, by which dlsym knows its caller. */
#ifdef __x86_64__
#define PARAMETERS long a, long b, long c, long d, long e, long f
#define ARGUMENTS a, b, c, d, e, f
#else
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h
#define ARGUMENTS a, b, c, d, e, f, g, h
#endif

/* Calls X with 0x000 to 0x3FF. */
/* clang-format off */
#define TIMES_16(X, n) \
  X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
  X(n##8) X(n##9) X(n##A) X(n##B) X(n##C) X(n##D) X(n##E) X(n##F)
#define TIMES_256(X, n) \
  TIMES_16(X, n##0) TIMES_16(X, n##1) TIMES_16(X, n##2) TIMES_16(X, n##3) \
  TIMES_16(X, n##4) TIMES_16(X, n##5) TIMES_16(X, n##6) TIMES_16(X, n##7) \
  TIMES_16(X, n##8) TIMES_16(X, n##9) TIMES_16(X, n##A) TIMES_16(X, n##B) \
  TIMES_16(X, n##C) TIMES_16(X, n##D) TIMES_16(X, n##E) TIMES_16(X, n##F)
#define EACH_STUB(X) TIMES_256(X, 0x0) TIMES_256(X, 0x1) TIMES_256(X, 0x2) TIMES_256(X, 0x3)
/* clang-format on */

#define DEFINE_STUB(n)                                                 \
  static long stub_##n(PARAMETERS) {                                   \
    return ((long (*)(PARAMETERS))pool[n].route(&pool[n]))(ARGUMENTS); \
  }
#define LIST_STUB(n) (any_function) stub_##n,

EACH_STUB(DEFINE_STUB)
static const any_function stubs[] = {EACH_STUB(LIST_STUB)};
_Static_assert(sizeof stubs / sizeof *stubs == REDIRECTION_COUNT, "one for each");

any_function redirect_sibling(const struct redirection *one, const char *name) {
  EACH_REDIRECTION(each, one->pool)
    if (each->library == one->library && texts_are_equal(each->name, name)) return each->original;
  return NULL;
}

static bool is_in_use(const struct redirection *redirection) {
  return redirection->name && !redirection->is_closed;
}

static bool is_wanted(const struct loaded_object *object, const struct dynamic_symbols *symbols, size_t i,
                      const char *only) {
  return object_defines(object, &symbols->items[i]) &&
         (!only || texts_are_equal(symbols->names + symbols->items[i].st_name, only));
}

const struct redirection *redirect_object(const struct loaded_object *object, const char *only,
                                          router route) {
  struct dynamic_symbols symbols = object_symbols(object);
  size_t needed = 0;
  for (size_t i = 0; i < symbols.count; i++) needed += is_wanted(object, &symbols, i, only);
  for (struct redirection *each = pool; each < pool + REDIRECTION_COUNT; each++) {
    if (each->is_closed && each->library == object->base) each->library = 0;
    needed += is_in_use(each);
  }
  if (needed > REDIRECTION_COUNT) return NULL;

  struct redirection *taken = NULL;
  for (size_t i = 0, slot = 0; i < symbols.count; i++) {
    if (!is_wanted(object, &symbols, i, only)) continue;
    ElfW(Sym) *symbol = &symbols.items[i];
    while (is_in_use(&pool[slot])) slot++;
    pool[slot] = (struct redirection){.name = symbols.names + symbol->st_name,
                                      .library = object->base,
                                      .original = (any_function)(object->base + symbol->st_value),
                                      .stub = stubs[slot],
                                      .route = route,
                                      .pool = pool};
    if (object_store(object, &symbol->st_value, (uintptr_t)stubs[slot] - object->base))
      taken = &pool[slot];
    else
      pool[slot].is_closed = true;
  }
  return taken;
}

void redirect_forget(uintptr_t library) {
  for (size_t slot = 0; slot < REDIRECTION_COUNT; slot++)
    pool[slot].is_closed |= pool[slot].library == library;
}
