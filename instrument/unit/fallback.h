/* Builds with as many probes as the compiler will take. What builds without them must build. */
#pragma once

#include <stdint.h>

#include "common/system/subprocess.h"

/* How a warning starts if nothing else was left. */
#define WITHOUT_PROBES "compiled without probes, so this code will be in no report: "

/* With probes, `run` reads its units afresh, and they find in the workspace what to leave out. */
struct builder {
  struct outcome (*run)(void *context, bool with_probes);
  void *context;
};

/* Returns the outcome to show. `has_probes` says which way it came. */
struct outcome build_with_fallback(struct builder builder, bool *has_probes);

/* For a build with probes that is kept: shows the units' warnings, and takes their receipt. */
void fallback_accept(void);

/* Forgets what an earlier build in this workspace learnt. With a `refusal`, all is unmeasured for that cause.
 */
void fallback_start(const char *refusal);

/* The host functions that are left out while the one that crashes a compiler is sought. */
uint64_t fallback_suspects(void);

/* Shows the messages of a failure with probes, if the user asked for them. */
void fallback_explain(const struct outcome *outcome);
