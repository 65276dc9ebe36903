/* Allocation that ends the program, with status 2, when memory runs out. For the `cucov` command only:
 * nothing that the collector runs may use it. The caller frees what is returned. */
#pragma once

#include <stddef.h>

void *must(void *allocated) __attribute__((returns_nonnull));
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_strndup(const char *text, size_t size) __attribute__((returns_nonnull));
char *must_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A growing array that starts as {0}: `LIST(int) numbers = {0}; LIST_ADD(&numbers, 7); free(numbers.items);`
 */
#define LIST(type)                                                \
  struct {                                                        \
    type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
    size_t count, capacity;                                       \
  }

#define LIST_ADD(list, ...)                                                                                \
  ((list)->items = must_have_room((list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items), \
   (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

void *must_have_room(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#define LENGTH(array) (sizeof(array) / sizeof *(array))
