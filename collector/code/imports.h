/* The slots through which loaded binaries reach each other. As the collector is loaded, those of its own that
 * led to a variable of the program's, like `int time`, are turned to the C library's function. */
#pragma once

#include "redirect/loaded_object.h"

struct loaded_object object_of(const struct dl_phdr_info *info);

typedef void slot_visitor(const struct loaded_object *, uintptr_t *slot, size_t symbol, const void *argument);
void visit_slots(const struct dl_phdr_info *info, slot_visitor *visit, const void *argument);
