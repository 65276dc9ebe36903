/* The notes that a file's bytes carry: whole, spelled out as an array in PTX, or compressed in a fatbin. */
#pragma once

#include "common/binary/notes.h"
#include "common/must.h"

typedef LIST(struct notes_blob) blob_list;

/* Gives copies. Free them with carried_notes_free. It complains of parts of the file `path` that it cannot
 * read. */
blob_list carried_notes(const char *path, const char *bytes, size_t size);
void carried_notes_free(blob_list *blobs);
