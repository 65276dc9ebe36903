/* Allocation that ends the program, with status 2, when memory runs out. For the `cucov` command only:
 * nothing that the collector runs may use it. The caller frees what is returned. */
#pragma once

#include <stdarg.h>

#include "common/buffer.h"
#include "common/list.h"

void *must(void *allocated) __attribute__((returns_nonnull));
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_strndup(const char *text, size_t size) __attribute__((returns_nonnull));
char *must_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *must_vprintf(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* Like buffer_text, for a buffer that must be whole. The buffer still owns it. */
const char *must_text(const struct buffer *buffer) __attribute__((returns_nonnull));

_Noreturn void out_of_memory(void);

#define LIST_ADD(list, ...) (LIST_TRY_ADD(list, __VA_ARGS__) ? (void)0 : out_of_memory())
