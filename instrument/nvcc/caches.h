/* Keeps ccache and sccache out of the build. Their keys know nothing of probes or of our settings, so they
 * could hand back a plain or a stale object. */
#pragma once

#include "common/error.h"

bool is_compiler_cache(const char *program);

/* `argv[*at]` is the compiler, or NULL. If it is a cache, `*at` moves past it. Fails if the call must not go
 * on. */
bool caches_keep_out(char *const *argv, int *at, struct error *error);
