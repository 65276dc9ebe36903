/* ccache's own key knows nothing of probes, settings or comments. So wherever it stands in a command, it is
 * run like this:
 *
 *   cucov ── ccache COMPILER --cucov-key=KEY ... ── on a miss: cucov COMPILER --cucov-key=KEY ...
 *
 * The key stands for this program and its settings, and no compiler accepts it. The inner cucov ends its
 * messages with its receipt, which ccache stores. The outer one takes that out, and accepts a hit only if it
 * is current. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "instrument/front/compile.h"

enum cache { CACHE_NONE, CACHE_CCACHE, CACHE_SCCACHE };

/* By the last part of a path. */
enum cache cache_named(const char *program);

/* The options that ccache leaves out of its hash: on its command line, which would outrank us, and as a
 * variable. */
#define IGNORED_SETTING "ignore_options="
#define IGNORED_VARIABLE "CCACHE_IGNOREOPTIONS"

/* Keeps the ccache at that path from ignoring the key. It goes on ignoring all else. */
void cache_heed_key(char *ccache);

/* `words` start with ccache, or with a link to it; the compiler's arguments start at `first_argument`. False
 * if nothing usable came of it. Otherwise the messages are shown, and `status` is as from waitpid. */
bool cache_compile(char *const *words, size_t first_argument, const struct compile *compile, int *status);

/* Whether this is the inner cucov. The key is then taken out of the command. */
bool cache_take_key(struct command_line *command);
void cache_show_receipt(void);

/* A ccache that was put in front of cucov must store nothing. While it waits for us we make it give up, upon
 * which it becomes the same command again, and we can run it behind us. */
enum cache_in_front { FRONT_NONE, FRONT_WAITS, FRONT_GAVE_UP };
enum cache_in_front cache_in_front(const char *own_name, const char *compiler, enum cache behind);

/* Gives the exit status that makes it give up. */
int cache_turn_away(const struct compile *compile);

bool cache_check_prefix(struct error *error);
