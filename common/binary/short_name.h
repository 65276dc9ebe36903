/* Kernels' names for people to read. A template library's can be many kilobytes long. */
#pragma once

struct short_name {
  char text[120];
};

/* A demangled name of up to 80 bytes stays as it is. A longer one loses its result, a template's parameters,
 * the scopes of its arguments and then its end. It gains a tag like #1a2b3c4d5e, the hash of the full name,
 * so it stands for the same kernel in every command and run. */
struct short_name short_name(const char *name);

/* Likewise, of a name that may be mangled. */
struct short_name short_name_of_symbol(const char *symbol);
