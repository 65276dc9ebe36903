/* What the two halves of `cucov doctor` share: the machine's checks, and a binary's. */
#pragma once

#include "common/error.h"

enum verdict { VERDICT_OK, VERDICT_NOTE, VERDICT_FIX };

struct checkup {
  int newest_arch; /* of this machine's GPUs, like 90; 0 with none */
  bool must_fix;
};

/* Prints one finding. */
void doctor_say(struct checkup *checkup, enum verdict verdict, const char *subject, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* False if the file cannot be read. */
bool doctor_check_binary(struct checkup *checkup, const char *path, struct error *error);
