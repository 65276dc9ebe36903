/* The instrumented host objects that are attached: their notes, and the hits of their host probes. */
#pragma once

#include "collector/arrays/arrays.h"
#include "device/layout.h"

void objects_attach(const struct cucov_object *source);
void objects_detach(const struct cucov_object *source);

/* Credits new hits to the running test. Once the test is `ending`, the same probes can count for the next. */
void objects_take_hits(bool ending);

/* Brings the shard up to date on what is measured. */
void objects_declare(void);

/* For the child of a fork: the hits so far are the parent's. */
void objects_discard_hits(void);

bool objects_have_host_probes(void);

/* The notes of a device unit, or NULL if no attached object holds them. */
const struct notes_blob *objects_notes_of(const struct array *unit);
