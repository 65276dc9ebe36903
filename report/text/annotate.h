/* A file's source, with each line's results beside it. */
#pragma once

#include "report/base/report.h"

void annotate_file(const struct covered_file *file, FILE *out);
