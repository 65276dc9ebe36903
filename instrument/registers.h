/* How many registers functions take, and how many they may take without making a launch illegal. */
#pragma once

#include "common/elf_reader.h"
#include "instrument/ptx.h"

/* With this many, as many threads fit as the GPU can hold at all. */
enum { REGISTERS_FREE = 32, REGISTERS_FOR_LARGEST_BLOCK = 64 };

/* 0 if the cubin does not say. */
unsigned registers_of(const struct elf *cubin, struct span function);

/* The most with which as many warps fit on a multiprocessor as with `plain`. */
unsigned registers_allowed_in_kernel(unsigned plain);

/* The most that no caller's limit can tell from `plain`. */
unsigned registers_allowed_in_callee(unsigned plain);
