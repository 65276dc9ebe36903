/* The formats of `cucov diff`. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "analysis/diff/diff.h"
#include "report/base/detail.h"

/* It follows the path of a file in `vanished`. */
#define DIFF_VANISHED " was deleted, or no test loads it any more: the sources are not here to tell"

void diff_write_text(const struct diff *diff, struct detail detail, FILE *out);
void diff_write_markdown(const struct diff *diff, struct detail detail, FILE *out);
void diff_write_json(const struct diff *diff, FILE *out);

/* A new reference, with at most `most` changes of each kind; its counts hold them all. */
json_t *json_of_diff(const struct diff *diff, size_t most);
