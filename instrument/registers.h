/* How many registers functions take, and how many they may take without making a launch illegal. */
#pragma once

#include "common/elf_reader.h"
#include "instrument/ptx.h"

/* A block of 1,024 threads leaves each this many. */
enum { REGISTERS_FOR_LARGEST_BLOCK = 64 };

/* 0 if the cubin does not say. */
unsigned registers_of(const struct elf *cubin, struct span function);

/* With this many, as many threads fit as a GPU of that architecture, like 90, can hold at all. */
unsigned registers_free(unsigned arch);

/* The most with which as many warps fit on a multiprocessor as with `plain`. */
unsigned registers_allowed_in_kernel(unsigned plain, unsigned arch);

/* The most that no caller's limit can tell from `plain`. */
unsigned registers_allowed_in_callee(unsigned plain);
