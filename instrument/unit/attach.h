/* The end of a host object's source, which holds its notes and hands them to the collector. */
#pragma once

#include "common/buffer.h"

/* Adds nothing if there are no notes. `start` names a piece of device/attach.inc. */
void attach_add(struct buffer *text, const char *start, const struct buffer *blobs);

/* Whether a preprocessed text has that code already, as after `nvcc -cuda`. */
bool attach_is_in(const struct buffer *text);
