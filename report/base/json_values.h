/* The JSON values that several outputs share. Each is a new reference. */
#pragma once

#include <jansson.h>

#include "common/buffer.h"
#include "model/totals.h"

enum { JSON_FORMAT_VERSION = 1 };

/* Bytes that are not UTF-8 become U+FFFD. NULL gives null. */
json_t *json_of_text(const char *text);
json_t *json_of_bytes(const char *bytes, size_t size);

json_t *json_of_run(const struct run *run);
json_t *json_of_totals(const struct totals *totals);
json_t *json_of_problems(const struct coverage *coverage);
json_t *json_of_causes(const struct coverage *coverage);
json_t *json_of_arrays(const struct coverage *coverage);
json_t *json_of_source_status(const struct covered_file *file);

/* Appends the bytes as a JSON string, escaped as by json_write. For source text it is several times faster.
 */
void json_add_string(struct buffer *out, const char *bytes, size_t size);

/* Writes the value and a newline, and releases it. `<` is escaped, so the text is safe inside an HTML script.
 */
void json_write(json_t *value, size_t flags, FILE *out);
