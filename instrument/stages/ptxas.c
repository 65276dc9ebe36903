/* The PTX that a fatbin carries has caps that suit every GPU. A cubin gets those of its own. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/subprocess.h"
#include "instrument/base/workspace.h"
#include "instrument/fit/occupancy.h"
#include "instrument/fit/targets.h"
#include "instrument/stages/stages.h"

/* The file keeps its name, which with -G goes into the cubin. */
static char *substitute_path(const char *path, const struct buffer *text, const char *arch) {
  return workspace_path("%016" PRIx64 ".%s/%s", hash_bytes(text->data, text->size), arch, basename(path));
}

bool stage_ptxas_substitute(const char *path, const struct buffer *text, const char *arch,
                            const struct buffer *substitute) {
  char *file = substitute_path(path, text, arch);
  char *folder = must_strndup(file, (size_t)(strrchr(file, '/') - file));
  struct error ignored;
  mkdir(folder, 0700);
  bool written = !substitute->failed && file_write(file, substitute->data, substitute->size, &ignored);
  free(folder);
  free(file);
  return written;
}

/* Link-time optimisation would have fitted a callee from another unit to the kernel's launch bounds. Without
 * it, nvlink would refuse the call. */
static int assemble_for_any_callee(const struct command_line *ptxas) {
  int status = status_to_end_with(subprocess_run((struct subprocess){.command = ptxas->words.items}).status);
  const char *path = command_value(ptxas, "-o");
  SCOPED(buffer_free) struct buffer cubin = {0};
  struct error ignored;
  if (status || !file_read(path, &cubin, &ignored)) return status;
  registers_lift_limits(cubin.data, cubin.size);
  return !file_write(path, cubin.data, cubin.size, &ignored);
}

int stage_ptxas(const struct command_line *ptxas) {
  struct command_line command = command_copy(ptxas->words.items);
  size_t input = command_find_ending(ptxas, ".ptx");
  struct buffer text = {0};
  struct error ignored;
  char *substitute = NULL;
  if (input && file_read(ptxas->words.items[input], &text, &ignored))
    substitute = substitute_path(ptxas->words.items[input], &text, ptxas_arch(ptxas));
  if (substitute && !access(substitute, R_OK)) command.words.items[input] = substitute;
  int status = getenv(LINKS_WITHOUT_LTO_VARIABLE) ? assemble_for_any_callee(&command)
                                                  : subprocess_become(command.words.items);
  free(substitute);
  buffer_free(&text);
  command_free(&command);
  return status;
}
