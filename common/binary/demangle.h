/* C++ names, as people write them. */
#pragma once

/* Gives a copy of `symbol` if it is not mangled, and NULL if memory runs out. The caller frees it. */
char *demangle(const char *symbol);
