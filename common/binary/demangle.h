/* C++ names, as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Gives a copy of `symbol` if it is not mangled, and NULL if memory runs out. The caller frees it. */
char *demangle(const char *symbol);

/* Likewise, but only a kernel's own name and its named scopes, which all instantiations of a template share.
 */
char *demangle_template(const char *symbol, bool *is_instantiation);

/* Like hash_more for a demangled name, and the same in every build. */
uint64_t hash_kernel_name(uint64_t earlier, const char *name);
