#include "instrument/stage.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/workspace.h"
#include "instrument/wrapper.h"

static const struct stage {
  const char *name;
  int (*run)(const struct command_line *command);
  const char *variable; /* holds the real one's path */
} stages[] = {
    {"cudafe++", stage_host, "CUCOV_STAGE_CUDAFE"},
    {"cicc", stage_device, "CUCOV_STAGE_CICC"},
    {"ptxas", stage_assemble, "CUCOV_STAGE_PTXAS"},
};

static const struct stage *find_stage(const char *program) {
  const char *slash = strrchr(program, '/');
  for (size_t i = 0; i < LENGTH(stages); i++)
    if (!strcmp(slash ? slash + 1 : program, stages[i].name)) return &stages[i];
  return NULL;
}

static char *find_program(const char *name, const char *folders) {
  for (size_t length = 0; folders && *folders; folders += length + (folders[length] == ':')) {
    length = strcspn(folders, ":");
    char *path = must_printf("%.*s/%s", (int)length, folders, name);
    if (length && !access(path, X_OK)) return path;
    free(path);
  }
  return NULL;
}

static bool install(const struct stage *stage, const char *self) {
  const char *cicc_folder = stage->run == stage_device ? getenv("CICC_PATH") : NULL;
  const char *folders = cicc_folder ? cicc_folder : getenv("PATH");
  char *real = find_program(stage->name, folders);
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

static bool is_same_file(const char *one, const char *other) {
  struct stat a;
  struct stat b;
  return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void mirror_folder(const char *folder) {
  DIR *listing = opendir(folder);
  for (const struct dirent *entry; listing && (entry = readdir(listing));) {
    char *target = must_printf("%s/%s", folder, entry->d_name);
    char *link = workspace_path("bin/%s", entry->d_name);
    int fails_for_our_stages = symlink(target, link);
    (void)fails_for_our_stages;
    free(target);
    free(link);
  }
  if (listing) closedir(listing);
}

char *stages_take_in_nvcc(const char *nvcc) {
  const char *here = getenv("_HERE_");
  char *folder = here ? realpath(here, NULL) : NULL;
  if (!folder) return NULL;
  char *real = must_printf("%s/nvcc", folder);
  char *given = strchr(nvcc, '/') ? must_strdup(nvcc) : find_program(nvcc, getenv("PATH"));
  bool is_no_script = given && is_same_file(given, real);
  if (is_no_script) mirror_folder(folder);
  free(given);
  free(real);
  free(folder);
  return is_no_script ? workspace_path("bin/nvcc") : NULL;
}

bool stages_ran(void) {
  struct buffer names = {0};
  workspace_read("ran", &names);
  bool ran = strstr(buffer_text(&names), "cicc") &&
             (!getenv(HAS_HOST_OBJECT_VARIABLE) || strstr(buffer_text(&names), "cudafe++"));
  buffer_free(&names);
  return ran;
}

bool stage_is_wanted(const char *program) {
  const struct stage *stage = find_stage(program);
  return stage && workspace_exists() && getenv(stage->variable);
}

int stage_main(char **argv) {
  const struct stage *stage = find_stage(argv[0]);
  struct command_line command = command_copy(argv);
  command.words.items[0] = getenv(stage->variable);
  workspace_append("ran", stage->name, strlen(stage->name));
  int status = stage->run(&command);
  command_free(&command);
  return status;
}
