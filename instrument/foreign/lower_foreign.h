/* Turns the markers in another front end's PTX into probes, and adds the notes. */
#pragma once

#include "instrument/lower/build_notes.h"

/* `plain_cubin` names the same code without markers, or is NULL. Each kernel is held to the step of occupancy
 * that it has there. */
bool lower_foreign(const char *ptx_path, const char *plain_cubin, const struct site_list *list,
                   struct buffer *out, struct error *error);
