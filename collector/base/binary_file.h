/* The file that a loaded program or library came from. Needs no lock. */
#pragma once

#include "common/binary/elf_reader.h"

/* `name` is the loader's, which is "" for the program. */
bool binary_file_open(const char *name, struct elf *elf);
void binary_file_close(struct elf *elf);
