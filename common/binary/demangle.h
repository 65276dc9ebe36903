/* C++ names, as people write them. */
#pragma once

#include <stdbool.h>

/* Gives a copy of `symbol` if it is not mangled, and NULL if memory runs out. The caller frees it. */
char *demangle(const char *symbol);

/* Likewise, but only a kernel's own name and its named scopes, which all instantiations of a template share.
 */
char *demangle_template(const char *symbol, bool *is_instantiation);
