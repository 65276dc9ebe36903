/* The names of variables, as their source spells them. Needs no lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_SOURCE_NAME = 256 };

/* Turns a host or device symbol into a name like "ns::array", without the marks of static linkage and
 * unnamed namespaces. False for what has no such name: an instance of a template, or a function's static. */
bool source_name(const char *symbol, char name[MAX_SOURCE_NAME]);

/* Whether someone who wrote `wanted` may have meant `name`. */
bool is_near_name(const char *wanted, const char *name);
