/* The JSON values that several outputs share, each a new reference, and the writing of all JSON. */
#pragma once

#include <jansson.h>

#include "model/probes.h"

enum { JSON_FORMAT_VERSION = 1 };

/* Bytes that are not UTF-8 become U+FFFD. NULL gives null. */
json_t *json_of_text(const char *text);
json_t *json_of_bytes(const char *bytes, size_t size);

json_t *json_of_run(const struct run *run);
json_t *json_of_tally(struct tally tally);
json_t *json_of_totals(struct items items);
json_t *json_of_problems(const struct coverage *coverage);
json_t *json_of_coverage(const struct coverage *coverage,
                         json_t *files);                /* takes `files` over; has no arrays */
json_t *json_of_file(const struct covered_file *file);  /* without its items */
json_t *json_of_array(const struct probe_array *array); /* without its probes */
json_t *json_of_probe(const struct probe *probe);
json_t *json_of_counts(const uint64_t counts[ITEM_KINDS]);

/* Writes the value and releases it. `<` is escaped, so the text is safe inside an HTML script. */
void json_write(json_t *value, FILE *out);

/* Like json_write of json_of_bytes, for whole sources: Jansson's writer makes a call for each character. */
void json_write_bytes(const char *bytes, size_t size, FILE *out);

/* For a list that is too long to hold. This writes the object's other members, releases it, and opens the
 * list. After the elements the caller writes "]}". */
void json_write_up_to_list(json_t *object, const char *key, FILE *out);
void json_write_element(json_t *value, bool is_first, FILE *out);
