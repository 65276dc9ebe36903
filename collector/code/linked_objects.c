#include "collector/code/linked_objects.h"

#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/base/binary_file.h"
#include "collector/base/output.h"
#include "common/hash.h"
#include "common/list.h"
#include "common/map.h"
#include "common/scoped.h"

static atomic_bool has_started, program_has_probes;

bool binary_is_installed(const char *path) {
  static const char *const starts[] = {"/lib/",     "/lib64/",         "/bin/",     "/usr/lib",
                                       "/usr/bin/", "/usr/local/cuda", "linux-vdso"};
  static const char *const parts[] = {"-packages/", "/libcucov", "/libcuda.", "/libcudart.", "/libcupti."};
  if (!*path) path = (const char *)getauxval(AT_EXECFN);
  for (size_t i = 0; path && i < LENGTH(starts); i++)
    if (!strncmp(path, starts[i], strlen(starts[i]))) return true;
  for (size_t i = 0; path && i < LENGTH(parts); i++)
    if (strstr(path, parts[i])) return true;
  return false;
}

static int list_binary(struct dl_phdr_info *info, size_t size, void *paths) {
  (void)size;
  if (!binary_is_installed(info->dlpi_name)) buffer_add_string(paths, info->dlpi_name);
  return 0;
}

/* A linker keeps the symbol that names each object's source, among the local ones. */
static void add_objects(const char *path, struct buffer *names) {
  size_t size = names->size;
  struct elf elf;
  if (binary_file_open(path, &elf)) {
    struct elf_symbol symbol;
    for (size_t i = 0; i < elf.symbols.info && elf_symbol_at(&elf, i, &symbol); i++)
      if (symbol.type == STT_FILE && *symbol.name) buffer_printf(names, "%s/", basename(symbol.name));
    binary_file_close(&elf);
  }
  if (names->size == size) buffer_add_text(names, SHARD_UNKNOWN_OBJECTS "/");
}

static void note_binaries(struct buffer *paths) {
  static struct map examined;
  dl_iterate_phdr(list_binary, paths);
  SCOPED(buffer_free) struct buffer names = {0};
  for (size_t at = 0; at < paths->size; at += strlen(paths->data + at) + 1) {
    uint64_t key = hash_text(paths->data + at);
    bool is_new;
    WITH_LOCK(is_new = !map_get(&examined, key); map_set(&examined, key, true));
    if (is_new) add_objects(paths->data + at, &names);
  }
  const char *text = paths->failed || names.failed ? SHARD_UNKNOWN_OBJECTS "/" : buffer_text(&names);
  if (*text) WITH_LOCK(if (output_shard()) shard_add_objects(output_shard(), text));
  buffer_free(paths);
}

void linked_objects_note(const char *probed) {
  has_started = true;
  if (!*probed) program_has_probes = true;
  struct buffer paths = {0};
  buffer_add_string(&paths, probed);
  note_binaries(&paths);
}

/* A script may also run programs that record nothing. */
static bool is_child_of_runner(void) {
  char link[32], parent[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/%d/exe", getppid());
  return readlink(link, parent, sizeof parent - 1) > 0 &&
         (!strcmp(basename(parent), "ctest") || !strcmp(basename(parent), "cucov"));
}

/* Those that it has waited for, those that it has not, and those that the kernel reaps for it. */
static bool may_have_had_children(void) {
  struct rusage usage;
  siginfo_t child;
  struct sigaction action;
  return getrusage(RUSAGE_CHILDREN, &usage) || usage.ru_maxrss || usage.ru_minflt ||
         !waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) || sigaction(SIGCHLD, NULL, &action) ||
         action.sa_handler == SIG_IGN || action.sa_flags & SA_NOCLDWAIT;
}

void linked_objects_note_late(void) {
  const char *marks = program_has_probes ? SHARD_ALONE "/" : SHARD_ALONE "/" SHARD_GUEST "/";
  if (has_started && is_child_of_runner() && !may_have_had_children())
    WITH_LOCK(if (output_shard()) shard_add_objects(output_shard(), marks));
  if (has_started) note_binaries(&(struct buffer){0});
}
