/* Which of a source's targets a GPU would run. */
#pragma once

/* 90 for "sm_90" or "sm_90a". */
int arch_capability(const char *arch);

/* How well code for `arch` suits a GPU: higher is better, and 0 is not at all. "sm_90a" runs on sm_90 alone,
 * and "sm_100f" on its own family. */
int arch_fitness(const char *arch, int capability);
