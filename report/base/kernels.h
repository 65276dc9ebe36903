/* What the formats say of compiled kernels. */
#pragma once

#include <jansson.h>

#include "model/kernels.h"
#include "report/base/detail.h"

/* Those with most kernels that were never launched, and then with most that miss lines, come first. The
 * caller frees the list. */
template_list templates_by_need(const struct coverage *coverage);

/* The caller frees these. */
char *describe_launched(struct tally tally);                   /* like "2 of 5 launched, 1 unmeasured" */
char *describe_launches(const struct compiled_kernel *kernel); /* like "3 launches" or "never launched" */
char *describe_missed_lines(const struct coverage *coverage, const struct compiled_kernel *kernel,
                            struct detail detail); /* like "a.cu:3-5, 9; b.h:2" */

/* A new reference. */
json_t *json_of_templates(const struct coverage *coverage);
