/* Writes a preprocessed file with the scanner's insertions and the definitions that they need. */
#pragma once

#include "instrument/cxx/scan.h"

/* Each insertion stands between these, so that it can be cut from the compiler's messages. */
#define INSERTION_OPENS "/*<cucov*/"
#define INSERTION_CLOSES "/*cucov>*/"

/* The attributes that let any function call one of ours. */
const char *rewrite_spaces(const struct scan_options *options);

/* The statements that set the host probe with that index, on one line. */
void rewrite_add_touch(const char *spelling, bool is_gcc, const char *index, struct buffer *out);

/* `spelling` names a piece of device/probes.inc. */
void rewrite_source(const struct tokens *tokens, const struct scan *scan, const struct scan_options *options,
                    const char *spelling, const char *more_definitions, struct buffer *out);
