/* Notes with no sites, for a program that ran plain and whose lines are not even known. They fail gates. */
#pragma once

#include "common/binary/notes.h"

void plain_program_notes(const char *source, const char *root, enum level level, const char *reason,
                         struct buffer *blob);
