/* The data of each file in the HTML report. */
#pragma once

#include "report/html_index.h"

/* Which sets have hits in one file, and those hits as a bitmap that starts at the file's first item. */
struct file_sets {
  struct buffer holders; /* "SET BITMAP," for each, by number */
  json_t *bitmaps;       /* an object from each distinct bitmap, in base 64, to its number */
};

/* One for each of the coverage's files. html_file_data uses each up; the caller frees the array. */
struct file_sets *html_split_sets(const struct coverage *coverage, const struct html_sets *sets);

json_t *html_file_data(const struct covered_file *file, struct file_sets *sets);
