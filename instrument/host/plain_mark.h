/* Leaves word in an object that was compiled plain, so that a run which holds it fails gates. */
#pragma once

#include "instrument/host/job.h"

/* The object stays as it is unless that succeeds. */
void plain_mark_add(const struct job *job, const char *reason);
