/* What is known of a run that starts now, in the current folder. */
#pragma once

#include "common/system/git_head.h"
#include "store/runs/runs.h"

/* The result points into `head`, which it fills in. */
struct run_start run_start_here(const char *name, struct git_head *head);
