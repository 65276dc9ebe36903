#include "instrument/stages/host_compiler.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/subprocess.h"
#include "instrument/base/dry_run.h"
#include "instrument/base/receipt.h"
#include "instrument/base/workspace.h"
#include "instrument/host/compilers.h"
#include "instrument/host/driver.h"
#include "instrument/unit/attach.h"
#include "instrument/unit/plain_notes.h"

/* What nvcc put before the real one's name: a folder and a slash, or nothing. */
#define FOLDER_VARIABLE "CUCOV_STAGE_HOST_FOLDER"

/* If it exists, the build is plain, and each host object starts with it. */
#define PLAIN_MARK_FILE "plain.h"

static bool is_installed;

static bool compiles_cuda_file(const struct command_line *step) {
  return command_find(step, "-c") && command_find_ending(step, ".cudafe1.cpp");
}

static bool compiles_users_file(const struct command_line *step) {
  return command_find(step, "-c") && !compiles_cuda_file(step) && !command_find_ending(step, "/link.stub");
}

static bool add_link(const char *name) {
  char self[PATH_MAX];
  SCOPED_FREE char *link = workspace_path("host/%s", name);
  return realpath("/proc/self/exe", self) && (!symlink(self, link) || errno == EEXIST);
}

static void remove_option(struct command_line *nvcc, const char *option) {
  size_t kept = 1, length = strlen(option);
  for (size_t i = 1; i < nvcc->words.count; i++) {
    const char *word = nvcc->words.items[i];
    if (strncmp(word, option, length) != 0 || (word[length] && word[length] != '='))
      nvcc->words.items[kept++] = nvcc->words.items[i];
    else
      i += !word[length];
  }
  nvcc->words.items[nvcc->words.count = kept] = NULL;
}

/* The last one counts, and the variable comes after all that an options file or a script can add. A script
 * may also replace the variable. */
static void name_compiler(const char *path, struct command_line *nvcc, struct environment *environment,
                          struct command_line *owned) {
  char *option = must_printf("-ccbin=%s", path);
  command_add(owned, option);
  remove_option(nvcc, "-ccbin");
  remove_option(nvcc, "--compiler-bindir");
  command_add(nvcc, option);
  environment_append_option(environment, option);
}

static bool install_for(bool (*is_wanted)(const struct command_line *step), const char *steps,
                        struct command_line *nvcc, struct environment *environment,
                        struct command_line *owned) {
  SCOPED(dry_steps_free) struct dry_steps split = dry_run_split(steps);
  const char *compiler = NULL;
  bool links_with_gxx = false;
  EACH(step, &split.list) {
    if (is_host_compiler(*step->words.items) && is_wanted(step)) compiler = *step->words.items;
    links_with_gxx |= dry_step_runs(step, "g++");
  }
  if (!compiler) return false;
  const char *name = basename(compiler);
  bool has_two = links_with_gxx && !strcmp(name, "gcc");
  SCOPED_FREE char *real_folder = must_strndup(compiler, (size_t)(name - compiler));
  SCOPED_FREE char *folder = workspace_path("host");
  SCOPED_FREE char *ours = has_two ? must_strdup(folder) : workspace_path("host/%s", name);
  mkdir(folder, 0700);
  if (!add_link(name) || (has_two && !add_link("g++"))) return false;
  is_installed = true;
  environment_set(environment, FOLDER_VARIABLE, real_folder);
  environment_set(environment, WORKSPACE_VARIABLE, getenv(WORKSPACE_VARIABLE));
  name_compiler(ours, nvcc, environment, owned);
  return true;
}

bool host_stage_install(const char *steps, struct command_line *nvcc, struct environment *environment,
                        struct command_line *owned) {
  return install_for(compiles_users_file, steps, nvcc, environment, owned);
}

static bool write_plain_mark(const char *steps, const char *reason) {
  SCOPED(dry_steps_free) struct dry_steps split = dry_run_split(steps);
  SCOPED(buffer_free) struct buffer blobs = {0}, text = {0};
  EACH(step, &split.list) {
    const char *source = command_value(step, "--orig_src_path_name");
    const char *target = strchr(command_value(step, "-arch"), '_');
    SCOPED_FREE char *arch = must_printf("sm%s", target ? target : "");
    if (dry_step_runs(step, "cudafe++")) plain_notes_add(source, "", reason, &blobs);
    if (dry_step_runs(step, "cicc")) plain_notes_add(source, arch, reason, &blobs);
  }
  attach_add(&text, "included", &blobs);
  return blobs.size && workspace_append(PLAIN_MARK_FILE, must_text(&text), text.size);
}

bool host_stage_mark_plain(const char *steps, const char *reason, struct command_line *nvcc,
                           struct environment *environment, struct command_line *owned) {
  return write_plain_mark(steps, reason) && install_for(compiles_cuda_file, steps, nvcc, environment, owned);
}

void host_stage_clean(struct buffer *messages) {
  static const char warning[] = "incompatible redefinition for option 'compiler-bindir'";
  for (char *found; is_installed && messages->size && (found = strstr(messages->data, warning));) {
    char *before = memrchr(messages->data, '\n', (size_t)(found - messages->data));
    char *start = before ? before + 1 : messages->data, *end = strchrnul(found, '\n');
    end += *end == '\n';
    memmove(start, end, (size_t)(messages->data + messages->size - end));
    buffer_truncate(messages, messages->size - (size_t)(end - start));
  }
}

bool host_stage_is_wanted(const char *program) {
  if (!getenv(FOLDER_VARIABLE) || !workspace_exists()) return false;
  SCOPED_FREE char *folder = workspace_path("host/");
  return !strncmp(program, folder, strlen(folder));
}

/* A source has a safety net of its own. Only a link that fails is left to nvcc's. */
int host_stage_main(char **argv) {
  SCOPED(command_free) struct command_line command = command_copy(argv);
  SCOPED_FREE char *real = must_printf("%s%s", getenv(FOLDER_VARIABLE), basename(argv[0]));
  SCOPED(buffer_free) struct buffer refusal = {0};
  command.words.items[0] = real;
  SCOPED_FREE char *mark = workspace_path(PLAIN_MARK_FILE);
  bool is_plain = !access(mark, F_OK);
  if (is_plain && compiles_cuda_file(&command)) {
    command_add(&command, "-include");
    command_add(&command, mark);
  }
  if (is_plain || !compiles_users_file(&command)) return subprocess_become(command.words.items);
  bool is_refused = workspace_read(REFUSAL_FILE, &refusal);
  int status = host_compiler_main(command.words.items, is_refused ? refusal.data : NULL);
  workspace_append(RECEIPT_FILE, receipt_own()->data, receipt_own()->size);
  return status;
}
