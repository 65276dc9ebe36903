#include "instrument/fit/trials.h"

#include <stdlib.h>
#include <string.h>

/* A kernel's cap changes its copies even of functions that have no probes. */
static size_t blame_for_frame(const struct fit *fit, size_t function, const struct frame *frame) {
  size_t kernel = graph_find(&fit->graph, frame->kernel);
  bool is_kernels = !has_probes(fit, function) && !fit->targets->is_relocatable &&
                    kernel < function_count(fit) && fit->is_capped[kernel];
  return is_kernels ? kernel : function;
}

static void read_trial(struct fit *fit, size_t target, const struct resource_usage *usage,
                       struct findings *findings) {
  findings->has_failed |= usage->has_failed;
  if (usage->has_failed) return;
  stack_rules_tighten(&fit->graph, usage, fit->rules);
  for (size_t i = 0; i < function_count(fit); i++) {
    const struct ptx_function *function = function_at(fit, i);
    findings->has_more_registers[i] |= needs_cap(fit, i) && usage_registers(usage, function->name) >
                                                                caps_allowed(&fit->caps, function, target);
  }
  for (size_t i = 0; i < usage->frames.count; i++) {
    const struct frame *frame = &usage->frames.items[i];
    size_t function = graph_find(&fit->graph, frame->function);
    if (function < function_count(fit) && stack_rule_binds(fit->rules[function]) &&
        frame->bytes > usage_frame_like(&fit->caps.plain[target], frame))
      findings->has_larger_frame[blame_for_frame(fit, function, frame)] = true;
  }
}

struct findings run_trials(struct fit *fit, const char *kernels) {
  struct findings findings = {graph_new_marks(&fit->graph), graph_new_marks(&fit->graph), false};
  size_t count = fit->targets->list.count, used = 0;
  struct buffer *texts = must_calloc(count + 1, sizeof *texts), *shipped = &texts[count];
  struct resource_usage *usages = must_calloc(2 * count + 1, sizeof *usages);
  struct usage_request *requests = must_calloc(2 * count + 1, sizeof *requests);
  if (fit->targets->ships_ptx) fit_write(fit, CAPS_FOR_DRIVER, 0, NULL, shipped);
  for (size_t i = 0; i < count; i++) {
    const struct gpu_target *target = &fit->targets->list.items[i];
    if (fit->caps.plain[i].has_failed) continue;
    if (target->has_cubin) {
      fit_write(fit, i, 0, NULL, &texts[i]);
      requests[used++] = (struct usage_request){target, &texts[i], kernels, &usages[2 * i]};
    }
    if (target->is_for_driver && strcmp(buffer_text(shipped), buffer_text(&texts[i])) != 0)
      requests[used++] = (struct usage_request){target, shipped, kernels, &usages[2 * i + 1]};
  }
  usage_measure(fit->targets, requests, used);
  for (size_t i = 0; i < used; i++) {
    read_trial(fit, (size_t)(requests[i].target - fit->targets->list.items), requests[i].usage, &findings);
    usage_free(requests[i].usage);
  }
  for (size_t i = 0; i <= count; i++) buffer_free(&texts[i]);
  free(texts);
  free(usages);
  free(requests);
  return findings;
}

void findings_free(struct findings *findings) {
  free(findings->has_more_registers);
  free(findings->has_larger_frame);
}
