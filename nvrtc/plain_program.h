/* Notes with no sites, for a program that ran plain and whose lines are not even known. They fail gates. */
#pragma once

#include "common/buffer.h"

void plain_program_notes(const char *source, const char *root, const char *reason, struct buffer *blob);
