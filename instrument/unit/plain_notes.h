/* Notes with no sites, which say that a source was compiled plain. So a run that holds it fails gates. */
#pragma once

#include "common/buffer.h"

/* The store knows such a problem by its words. */
#define PLAIN_SOURCE_FORMAT "%s was compiled without probes and is not in the report, because %s"

/* Adds nothing if the source is not covered. `arch` is "" for the host. */
void plain_notes_add(const char *source, const char *arch, const char *reason, struct buffer *blobs);
