/* What a run's tests had loaded, and the files that this was compiled from. */
#pragma once

#include "model/coverage.h"

/* As the table `program` stores them. */
enum program_part {
  PART_HOST_UNIT = 'h', /* these two go on with the unit's source */
  PART_DEVICE_UNIT = 'd',
  PART_OBJECT = 'o',   /* the name, without folders, of a source that was linked in, with probes or without */
  PART_STRIPPED = 's', /* some binary does not name its objects */
  PART_ALONE = 'a',    /* ctest or cucov started it, and it started no other */
  PART_GUEST = 'g',    /* only its libraries have probes, as in an interpreter */
  PART_FORKED = 'f',   /* its parent lists the objects */
};

/* The binaries of one process. */
struct program {
  word_list parts;
  LIST(size_t) tests; /* indexes into the activity's */
  bool ran_in_no_test;
};

struct programs {
  LIST(struct program) list;
  LIST(struct notes) units; /* all of the run's, without their sites */
};
