/* Words for the operands of MC/DC. The caller frees what is returned. */
#pragma once

#include "model/mcdc.h"

/* As it is written in the file, on one line and perhaps cut; NULL if that is not known, as in a macro. */
char *operand_source(const struct covered_file *file, const struct item *item);

/* Like "operand 2 `y > 0` false". */
char *operand_describe_value(const struct covered_file *file, const struct item *item);

/* What shows that value, like "`x > 0` true and operand 3 false"; "" if it needs no other operand. */
char *operand_describe_others(const struct covered_file *file, struct items decision,
                              const struct item *item);

/* Both, like "operand 2 `y > 0` false, with `x > 0` true". */
char *operand_describe_test(const struct covered_file *file, struct items decision, const struct item *item);
