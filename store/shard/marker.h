/* A marker is an empty file that says how far a job has come, since a name fits even on a full disk and needs
 * no lock. It is DATABASE.shard-STATE-HASH[+UID[+RUN]], and the next cucov command takes it in. Where the
 * database's folder takes no file, it goes to a folder of the user's in TMPDIR.
 *
 * A job is one `cucov run` or plain `ctest`, or stands for the processes that could not start a shard. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* Where two meet, the later one wins. */
enum job_state {
  JOB_BEGUN, /* a ctest, which never tells its end; no command has looked at it since */
  JOB_RUNNING,
  JOB_KILLED, /* its process is gone, and left no word */
  JOB_ENDED,
  JOB_UNSTARTED, /* its command could not be started */
  JOB_UNRECORDED,
  JOB_CANCELLED,
  JOB_STATES
};

const char *job_state_name(enum job_state state);
enum job_state job_state_named(const char *name); /* JOB_STATES if it is none */

struct marker {
  enum job_state state;
  uint64_t run_hash;
  int64_t time_ns;
  char uid[NAME_MAX + 1]; /* like a shard's, or "" */
  char run[NAME_MAX + 1]; /* "" if the name was too long */
};

/* False if it does not lie beside the database, where no shard can then lie either. */
bool marker_leave(const char *database, enum job_state state, const char *uid, const char *run);

/* `ending` is what follows SHARD_INFIX. It fills in all but the time. */
bool marker_parse(const char *ending, struct marker *marker);
uint64_t marker_run_hash(const char *run);

/* Like shard_name_prefix, for those in TMPDIR. NULL if there can be none. */
char *marker_spare_prefix(const char *database);
