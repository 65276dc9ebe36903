/* The hash of file contents, notes and vectors: XXH3, 64 bits. Stored data depends on it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size);

/* Continues from an earlier hash. */
uint64_t hash_more(uint64_t earlier, const void *bytes, size_t size);
