/* Reads the JSON in which another front end lists its sites. ARCHITECTURE.md has the format. */
#pragma once

#include <jansson.h>

#include "instrument/lower/build_notes.h"

/* The list points into `document`, to which this may add. The caller sets the list's level and `eager`, which
 * the document can override. Free it also after a failure. */
bool site_json_read(json_t *document, struct site_list *list, struct error *error);
void site_json_free(struct site_list *list);
