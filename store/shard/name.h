/* A shard is named DATABASE.shard-MACHINE-PID-START-RANDOM. The name alone tells whether its process lives,
 * with no lock, which a network file system might refuse and a forked child would inherit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SHARD_INFIX ".shard-"

/* Beside the file that `database` leads to. The caller frees these; NULL if memory ran out. */
char *shard_name_prefix(const char *database);
char *shard_name_new(const char *database);

/* The part of a shard's path that follows SHARD_INFIX. */
const char *shard_name_uid(const char *path);
bool shard_name_is_uid(const char *text);

struct uid {
  char text[80];
};

/* A new one for a live process. */
struct uid shard_name_uid_of(pid_t process);

/* A process out of our sight is taken for dead when nothing was heard of it for this long. */
enum { SILENCE_MEANING_DEATH_S = 7 * 24 * 3600 };

/* PROCESS_UNKNOWN is for a process on another machine, in another container, or from before a restart. */
enum process_state { PROCESS_RUNNING, PROCESS_UNKNOWN, PROCESS_DIED, PROCESS_ENDED };

/* Never PROCESS_ENDED, which only the shard's contents can show. */
enum process_state shard_name_process_state(const char *uid);

/* Whether it has died, and had started no earlier than this one. */
bool shard_name_is_dead_follower(const char *uid);

/* For a process that runs and had mapped its shard: true if it has become another program since. */
bool shard_name_is_unmapped(const char *uid);

const char *process_state_name(enum process_state state);
enum process_state process_state_named(const char *name);
