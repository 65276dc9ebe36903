/* The text report's list of compiled kernels. */
#pragma once

#include "report/base/report.h"

void print_kernels(const struct report *report, FILE *out);
