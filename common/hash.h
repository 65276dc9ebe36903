/* The hash of file contents, notes and vectors: XXH3, 64 bits. Stored data depends on it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/span.h"

uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_text(const char *text);
uint64_t hash_span(struct span text);

/* Continues from an earlier hash. */
uint64_t hash_more(uint64_t earlier, const void *bytes, size_t size);
uint64_t hash_more_text(uint64_t earlier, const char *text);
