#include "instrument/fit/baseline.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/system/file.h"
#include "instrument/base/workspace.h"

/* Only with the same module id do both runs give the same names, so the run with probes alone makes one. */
#define MAKES_MODULE_ID "--gen_module_id_file"

static void start(struct baseline *baseline) {
  static const char *const by_products[] = {"--gen_c_file_name", "--stub_file_name",
                                            "--gen_device_file_name"};
  if (baseline->path) return;
  baseline->path = workspace_path("%d.plain.ptx", getpid());
  struct command_line cicc = command_copy(baseline->cicc->words.items);
  char *paths[LENGTH(by_products)];
  for (size_t i = 0; i < LENGTH(by_products); i++) {
    paths[i] = must_printf("%s.%zu", baseline->path, i);
    command_set_value(&cicc, by_products[i], paths[i]);
  }
  command_set_value(&cicc, "-o", baseline->path);
  /* With -ptx no id is stored. */
  if (!access(command_value(&cicc, "--module_id_file_name"), R_OK)) command_remove(&cicc, MAKES_MODULE_ID);
  baseline->running = subprocess_start((struct subprocess){.command = cicc.words.items, .captures = true});
  baseline->is_running = true;
  for (size_t i = 0; i < LENGTH(by_products); i++) free(paths[i]);
  command_free(&cicc);
}

void baseline_start_early(struct baseline *baseline) {
  if (!command_find(baseline->cicc, MAKES_MODULE_ID)) start(baseline);
}

bool baseline_read(struct baseline *baseline, struct error *error) {
  baseline->is_read = ptx_read(buffer_text(&baseline->text), baseline->text.size, &baseline->ptx, error);
  if (baseline->is_read) graph_read(&baseline->ptx, &baseline->graph);
  return baseline->is_read;
}

bool baseline_finish(struct baseline *baseline, struct error *error) {
  start(baseline);
  if (baseline->is_running) {
    struct outcome outcome = subprocess_finish(&baseline->running);
    baseline->is_running = false;
    if (outcome_is_good(&outcome) && file_read(baseline->path, &baseline->text, error))
      baseline_read(baseline, error);
    outcome_free(&outcome);
  }
  return baseline->is_read || failure(error, "the plain build that sets its register caps failed");
}

void baseline_free(struct baseline *baseline) {
  if (baseline->is_running) subprocess_cancel(&baseline->running);
  if (baseline->path) unlink(baseline->path);
  free(baseline->path);
  graph_free(&baseline->graph);
  ptx_free(&baseline->ptx);
  buffer_free(&baseline->text);
}
