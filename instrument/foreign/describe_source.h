/* Tells another front end what the project's settings say of one file. */
#pragma once

#include <jansson.h>

#include "common/error.h"

/* JSON's null if the file is not covered, and NULL after a failure. The caller owns it. */
json_t *describe_source(const char *path, struct error *error);
