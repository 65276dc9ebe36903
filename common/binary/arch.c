#include "common/binary/arch.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

int arch_capability(const char *arch) {
  return (int)strtol(arch + strcspn(arch, DIGITS), NULL, 10);
}

/* Higher is better, and 0 is not at all. */
static int fitness(const char *arch, int capability) {
  int built_for = arch_capability(arch);
  const char *number = arch + strcspn(arch, DIGITS);
  char suffix = number[strspn(number, DIGITS)];
  if (built_for > capability || (suffix == 'a' && built_for != capability)) return 0;
  if (suffix == 'f' && built_for / 10 != capability / 10) return 0;
  return 3 * built_for + (suffix == 'a') + (suffix != '\0');
}

bool arch_is_chosen(const char *arch, const char *rival, int capability) {
  return fitness(arch, capability) && fitness(arch, capability) >= fitness(rival, capability);
}
