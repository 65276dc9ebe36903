/* Which of a source's targets a GPU would run. */
#pragma once

#include <stdbool.h>

/* 90 for "sm_90" or "sm_90a". */
int arch_capability(const char *arch);

/* Whether a GPU can run code for `arch`, and would not rather run that for `rival`. It prefers the newest and
 * most specific. "sm_90a" runs on sm_90 alone, and "sm_100f" on its own family. */
bool arch_is_chosen(const char *arch, const char *rival, int capability);
