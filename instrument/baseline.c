#include "instrument/baseline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "instrument/process.h"
#include "instrument/workspace.h"

static void keep(uint64_t id, const char *ending, const struct buffer *contents) {
  char *path = workspace_path("%016" PRIx64 ".%s", id, ending);
  struct error ignored;
  if (contents->failed || !file_write(path, contents->data, contents->size, &ignored)) unlink(path);
  free(path);
}

void baseline_keep(uint64_t id, const struct lowering *lowering, const struct command_line *cicc) {
  struct buffer contents = {0};
  lowering_write_bare(lowering, &contents);
  keep(id, "ptx", &contents);
  buffer_truncate(&contents, 0);
  for (size_t i = 0; i < cicc->words.count; i++) buffer_add_string(&contents, cicc->words.items[i]);
  keep(id, "cicc", &contents);
  buffer_free(&contents);
}

char *baseline_rough(uint64_t id) {
  char *path = workspace_path("%016" PRIx64 ".ptx", id);
  if (!access(path, R_OK)) return path;
  free(path);
  return NULL;
}

static bool compile_plain(const struct buffer *words, const char *output) {
  static const char *const by_products[] = {"--gen_c_file_name", "--stub_file_name",
                                            "--gen_device_file_name"};
  struct command_line cicc = {0};
  for (size_t at = 0; at < words->size; at += strlen(words->data + at) + 1)
    command_add(&cicc, words->data + at);
  char *paths[LENGTH(by_products)];
  for (size_t i = 0; i < LENGTH(by_products); i++) {
    paths[i] = must_printf("%s.%zu", output, i);
    command_set_value(&cicc, by_products[i], paths[i]);
  }
  command_set_value(&cicc, "-o", output);
  command_remove(&cicc, "--gen_module_id_file"); /* the same id gives the same names */
  struct outcome outcome = process_run((struct process){.command = cicc.words.items, .captures = true});
  for (size_t i = 0; i < LENGTH(by_products); i++) free(paths[i]);
  outcome_free(&outcome);
  command_free(&cicc);
  return outcome_is_good(&outcome);
}

char *baseline_exact(uint64_t id) {
  char *name = must_printf("%016" PRIx64 ".cicc", id);
  char *path = workspace_path("%d.plain.ptx", getpid());
  struct buffer words = {0};
  if (!workspace_read(name, &words) || !words.size || !compile_plain(&words, path)) {
    free(path);
    path = NULL;
  }
  buffer_free(&words);
  free(name);
  return path;
}
