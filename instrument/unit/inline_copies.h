/* Marks the host functions of headers, so that the collector can tell if a copy without probes replaced one.
 */
#pragma once

#include "instrument/cxx/scan.h"
#include "instrument/sources/source_filter.h"

/* Appends definitions that must follow those of device/probes.inc. */
void inline_copies_mark(const struct scan *scan, const struct scan_options *options,
                        const struct sources *sources, const char *spelling, struct buffer *out);
