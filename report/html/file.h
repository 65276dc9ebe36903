/* The data of each file in the HTML report. */
#pragma once

#include "common/map.h"
#include "report/html/index.h"

/* Which sets have hits in one file, and those hits as a bitmap that starts at the file's first item. */
struct file_sets {
  struct buffer holders; /* "SET BITMAP," for each, by number */
  struct buffer bitmaps; /* each distinct bitmap, in base 64, with commas between */
  struct map numbers;    /* from a bitmap's hash to its number plus 1 */
};

/* One for each of the coverage's files. The caller frees each, and the array. */
struct file_sets *html_split_sets(const struct coverage *coverage, const struct html_sets *sets);

void file_sets_free(struct file_sets *sets);

/* The file's results, as a new reference. */
json_t *html_file_data(const struct covered_file *file, const struct file_sets *sets);
