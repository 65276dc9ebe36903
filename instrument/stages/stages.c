#include "instrument/stages/stages.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/base/workspace.h"
#include "instrument/stages/host_compiler.h"
#include "instrument/stages/search_path.h"

static const struct stage {
  const char *name;
  int (*run)(const struct command_line *command);
  const char *variable; /* holds the real one's path */
} stages[] = {
    {"cudafe++", stage_cudafe, "CUCOV_STAGE_CUDAFE"},
    {"cicc", stage_cicc, "CUCOV_STAGE_CICC"},
    {"ptxas", stage_ptxas, REAL_PTXAS_VARIABLE},
};

static const struct stage *find_stage(const char *program) {
  const char *slash = strrchr(program, '/');
  for (size_t i = 0; i < LENGTH(stages); i++)
    if (!strcmp(slash ? slash + 1 : program, stages[i].name)) return &stages[i];
  return NULL;
}

static bool install(const struct stage *stage, const char *self) {
  const char *cicc_folder = stage->run == stage_cicc ? getenv("CICC_PATH") : NULL;
  const char *folders = cicc_folder ? cicc_folder : getenv("PATH");
  char *real = search_path_find(stage->name, folders);
  char *link = workspace_path("bin/%s", stage->name);
  bool installed = real && !setenv(stage->variable, real, 1) && !symlink(self, link);
  free(link);
  free(real);
  return installed;
}

bool stages_install(void) {
  char self[PATH_MAX];
  char *folder = workspace_path("bin");
  bool installed = realpath("/proc/self/exe", self) && !mkdir(folder, 0700);
  for (size_t i = 0; i < LENGTH(stages); i++) installed = installed && install(&stages[i], self);
  char *path = must_printf("%s:%s", folder, getenv("PATH"));
  installed = installed && !setenv("PATH", path, 1) && !setenv("CICC_PATH", folder, 1);
  free(path);
  free(folder);
  return installed;
}

bool stages_ran(const struct dry_run *run) {
  struct buffer file = {0};
  workspace_read("ran", &file);
  const char *names = buffer_text(&file);
  bool ran = (!run->compiles_cuda || strstr(names, "cicc")) &&
             (!run->makes_host_object || strstr(names, "cudafe++")) &&
             (!run->compiles_cuda || !run->assembles || strstr(names, "ptxas"));
  buffer_free(&file);
  return ran;
}

bool stage_is_wanted(const char *program) {
  const struct stage *stage = find_stage(program);
  return host_stage_is_wanted(program) || (stage && workspace_exists() && getenv(stage->variable));
}

int stage_main(char **argv) {
  if (host_stage_is_wanted(argv[0])) return host_stage_main(argv);
  const struct stage *stage = find_stage(argv[0]);
  struct command_line command = command_copy(argv);
  command.words.items[0] = getenv(stage->variable);
  workspace_append("ran", stage->name, strlen(stage->name));
  int status = stage->run(&command);
  command_free(&command);
  return status;
}
