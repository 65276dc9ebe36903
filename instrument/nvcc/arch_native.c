#include "instrument/nvcc/arch_native.h"

#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/system/file.h"
#include "common/system/subprocess.h"
#include "instrument/base/workspace.h"
#include "instrument/stages/search_path.h"

/* How many of the words, from the first, are an -arch option. */
static size_t read_arch(char *const *words, const char **value) {
  static const char *const options[] = {"-arch", "--gpu-architecture"};
  for (size_t i = 0; i < LENGTH(options); i++) {
    if (strncmp(*words, options[i], strlen(options[i])) != 0) continue;
    const char *rest = *words + strlen(options[i]);
    if (*rest != '=' && (*rest || !words[1])) continue;
    *value = *rest ? rest + 1 : words[1];
    return *rest ? 1 : 2;
  }
  return 0;
}

/* Like `-Xptxas -arch=sm_80`, whose second word is not nvcc's. */
static size_t words_to_pass(char *const *words) {
  size_t length = strlen(*words);
  bool names_a_tool = !strncmp(*words, "-X", 2) || (length > 8 && !strcmp(*words + length - 8, "-options"));
  return names_a_tool && !strchr(*words, '=') && words[1] ? 2 : 1;
}

/* Copies all but the -arch options, and returns the value of the last, which wins. */
static const char *copy_without_arch(const struct command_line *nvcc, struct command_line *copy) {
  const char *value = "";
  for (char *const *word = nvcc->words.items; *word;) {
    size_t count = read_arch(word, &value);
    if (count)
      word += count;
    else
      for (count = words_to_pass(word); count; count--) command_add(copy, *word++);
  }
  return value;
}

/* nvcc asks the same program, which answers like "80,90". */
static void add_targets(const char *toolkit, struct command_line *nvcc, struct command_line *owned) {
  char *query[] = {must_printf("%s/__nvcc_device_query", toolkit), NULL};
  struct outcome answer = subprocess_run((struct subprocess){.command = query, .captures = true});
  const char *at = outcome_is_good(&answer) ? buffer_text(&answer.output) : "";
  if (!strspn(at, "0123456789"))
    complain("warning: there is no GPU for -arch=native, so nvcc's default is used");
  for (int length = 0; (length = (int)strspn(at, "0123456789")); at += length + (at[length] == ',')) {
    char *target = must_printf("-gencode=arch=compute_%.*s,code=sm_%.*s", length, at, length, at);
    command_add(owned, target);
    command_add(nvcc, target);
  }
  outcome_free(&answer);
  free(query[0]);
}

static void name_architectures(const char *toolkit, struct command_line *nvcc, struct command_line *owned) {
  struct command_line named = {0};
  if (strcmp(copy_without_arch(nvcc, &named), "native") != 0) {
    command_free(&named);
    return;
  }
  add_targets(toolkit, &named, owned);
  command_free(nvcc);
  *nvcc = named;
}

void arch_native_keep_stages(struct command_line *nvcc, struct command_line *owned) {
  const char *toolkit = getenv("_HERE_");
  if (!toolkit) return;
  char *real = must_printf("%s/nvcc", toolkit);
  if (file_is_same(nvcc->words.items[0], real)) {
    search_path_mirror(toolkit, true);
    command_add(owned, nvcc->words.items[0] = workspace_path("bin/nvcc"));
  } else {
    name_architectures(toolkit, nvcc, owned);
  }
  free(real);
}
