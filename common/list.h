/* A growing array, which starts as {0}. Its owner frees `items`:
 *   LIST(int) numbers = {0};
 *   bool added = LIST_TRY_ADD(&numbers, 7);
 *   EACH(number, &numbers) printf("%d", *number);
 * Code that may end the program when memory runs out uses LIST_ADD of must.h. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#define LIST(type)                                                \
  struct {                                                        \
    type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
    size_t count, capacity;                                       \
  }

typedef LIST(const char *) word_list;

/* False when memory runs out, and the list is then as it was. */
#define LIST_TRY_ADD(list, ...)                                                               \
  (list_make_room(&(list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items) && \
   ((list)->items[(list)->count] = (__VA_ARGS__), ++(list)->count))

/* The list must not grow meanwhile. */
#define EACH(name, list)                                                                          \
  for (__typeof__(&*(list)->items) name = (list)->items; /* NOLINT(bugprone-macro-parentheses) */ \
       (name) && (name) < (list)->items + (list)->count; (name)++)

#define LIST_SORT(list, compare) \
  ((list)->count ? qsort((list)->items, (list)->count, sizeof *(list)->items, compare) : (void)0)

/* Compares items that are strings. */
int list_by_text(const void *left, const void *right);

/* For comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define LENGTH(array) (sizeof(array) / sizeof *(array))

bool list_make_room(void *address_of_items, size_t count, size_t *capacity, size_t item_size);
