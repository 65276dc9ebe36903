/* The instrumented host objects that are attached: their notes, and the hits of their host probes. A probe
 * also sets its byte in a mirror in the shard's file, so the running test's hits outlive the process. */
#pragma once

#include "collector/arrays/arrays.h"
#include "device/layout.h"

void objects_attach(const struct cucov_object *source);
void objects_detach(const struct cucov_object *source);

/* Credits the hits to the running test, which ends, so that the same probes can count for the next. */
void objects_take_hits(void);

/* Brings the shard up to date on what is measured. */
void objects_declare(void);

/* For the child of a fork: the hits so far are the parent's, and so are the mirrors. */
void objects_after_fork(void);

bool objects_have_host_probes(void);

/* The notes of a device unit, or NULL if no attached object holds them. */
const struct notes_blob *objects_notes_of(const struct array *unit);
