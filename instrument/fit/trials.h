/* Assembles a fit as it stands, to see what takes more than in the plain build. */
#pragma once

#include "instrument/fit/fit.h"

/* What one round of trials found, for each function. */
struct findings {
  bool *has_more_registers, *has_larger_frame;
  bool has_failed;
};

/* Tries every text that a GPU may get. `kernels` names the only ones to compile, or is NULL. */
struct findings run_trials(struct fit *fit, const char *kernels);
void findings_free(struct findings *findings);

static inline size_t function_count(const struct fit *fit) {
  return fit->lowering->ptx->functions.count;
}

static inline const struct ptx_function *function_at(const struct fit *fit, size_t index) {
  return &fit->lowering->ptx->functions.items[index];
}

static inline bool has_probes(const struct fit *fit, size_t function) {
  return fit->lowering->plans[function].word_count;
}

static inline bool needs_cap(const struct fit *fit, size_t function) {
  return fit->has_changed[function] && caps_apply_to(&fit->caps, function_at(fit, function));
}
