/* The data of the HTML report's overview. */
#pragma once

#include <jansson.h>

#include "report/html/html.h"

enum { HTML_MOST_GROUPS = 50000 };

/* The page's sets of hits are numbered: the tests', then the kernels', then the vectors of the listed groups.
 */
struct html_sets {
  LIST(struct hit_set) sets;
  LIST(struct launch_group) groups; /* those with the most launches; `vector` is a number in `sets` */
};

struct html_sets html_sets_of(const struct activity *activity);
void html_sets_free(struct html_sets *sets);

json_t *html_index_data(const struct html_input *input, const struct html_sets *sets);
