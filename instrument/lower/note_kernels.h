/* Finds where each kernel of the PTX is defined. */
#pragma once

#include "instrument/lower/build_notes.h"

typedef LIST(struct notes_kernel) noted_kernels;

/* Files are numbered as in `list`. The caller frees the items, and their symbols. */
noted_kernels note_kernels(const struct site_list *list, const struct lowering *lowering);
