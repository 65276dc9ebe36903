/* Of an inline function or a template, a linker keeps one unit's copy, and it may choose one from a unit
 * without probes. These record a problem for each such function. */
#pragma once

#include "collector/arrays/word_ranges.h"
#include "common/binary/elf_reader.h"

/* Probed code refers to a coverage array, so a linked cubin's relocations tell. */
void inline_copies_check_cubin(const struct elf *cubin, const range_list *ranges);

/* Examines the program or library at `address`, once; device/attach.inc describes the sections that tell.
 * Call it without the lock. Gives the loader's name of it the first time, and else NULL. */
const char *inline_copies_check_binary(const void *address);
