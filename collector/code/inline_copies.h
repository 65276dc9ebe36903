/* Of an inline function or a template, the device linker keeps one unit's copy, and it may choose one from a
 * unit without probes. Probed code refers to a coverage array, so the linked cubin's relocations tell. */
#pragma once

#include "common/buffer.h"
#include "common/elf_reader.h"

/* Records a problem for each such function. `ranges` lists the cubin's `const struct range *`. */
void weak_copies_check(const struct elf *cubin, const struct buffer *ranges);
