#include "instrument/base/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/must.h"
#include "common/scoped.h"
#include "common/settings/find.h"

#define PROFILE_VARIABLE "CUCOV_PROFILE"

static const struct flag {
  const char *name, *variable;
  const char *value; /* NULL if it needs none */
  bool adds_up;
  const char *help;
} flags[] = {
    {"--level", "CUCOV_LEVEL", "LEVEL", false, "line, branch (the default), condition or mcdc"},
    {"--eager", "CUCOV_EAGER", NULL, false, "publish each probe at once, for kernels that fault or hang"},
    {"--side", "CUCOV_SIDE", "SIDE", false, "device or host: leave the other without probes"},
    {"--include", "CUCOV_INCLUDE", "GLOBS", true, "also cover these files; colons separate globs"},
    {"--exclude", "CUCOV_EXCLUDE", "GLOBS", true, "do not cover these files"},
    {"--root", "CUCOV_ROOT", "DIR", false, "store paths relative to it (the git work tree)"},
    {"--profile", PROFILE_VARIABLE, "DATABASE", false, "make the kernels that took most time in it cheaper"},
    {"--explain", EXPLAIN_VARIABLE, NULL, false, "show the compiler's messages when it rejects probes"},
};

static const struct flag *find_flag(const char *word) {
  size_t length = strcspn(word, "=");
  for (size_t i = 0; i < LENGTH(flags); i++)
    if (strlen(flags[i].name) == length && !strncmp(word, flags[i].name, length)) return &flags[i];
  return NULL;
}

bool settings_is_flag(const char *word) {
  return find_flag(word);
}

bool settings_flag_takes_next_word(const char *flag) {
  return find_flag(flag)->value && !strchr(flag, '=');
}

static void set_flag(const struct flag *flag, const char *value, bool *is_seen) {
  SCOPED_FREE char *text =
      flag->adds_up && *is_seen ? must_printf("%s:%s", getenv(flag->variable), value) : must_strdup(value);
  setenv(flag->variable, *text || !flag->adds_up ? text : ":", 1); /* an empty list too wins over the file */
  *is_seen = true;
}

bool settings_take_flags(int argc, char **argv, int *at, struct error *error) {
  bool seen[LENGTH(flags)] = {0};
  for (; *at < argc && *argv[*at] == '-' && strcmp(argv[*at], "--") != 0; ++*at) {
    const struct flag *flag = find_flag(argv[*at]);
    if (!flag)
      return failure(error, "there is no build flag \"%s\"; \"cucov help nvcc\" lists them", argv[*at]);
    const char *equals = strchr(argv[*at], '=');
    if (!equals && flag->value && *at + 1 == argc) return failure(error, "%s needs a value", flag->name);
    const char *value = equals ? equals + 1 : flag->value ? argv[++*at] : "1";
    set_flag(flag, value, &seen[flag - flags]);
  }
  return true;
}

static const char *variable_or(const char *name, const char *otherwise) {
  const char *value = getenv(name);
  return value && *value ? value : otherwise;
}

bool settings_read(struct settings *settings, struct error *error) {
  const char *level = variable_or("CUCOV_LEVEL", "branch");
  const char *eager = variable_or("CUCOV_EAGER", "0");
  *settings = (struct settings){LEVEL_LINE,
                                !strcmp(eager, "1"),
                                !strcmp(variable_or(EMPTY_PROBES_VARIABLE, "0"), "1"),
                                variable_or("CUCOV_INCLUDE", ""),
                                variable_or("CUCOV_EXCLUDE", ""),
                                .root = variable_or("CUCOV_ROOT", NULL),
                                .profile = variable_or(PROFILE_VARIABLE, NULL)};
  if (!level_find(level, &settings->level))
    return failure(error,
                   "there is no level \"%s\"; CUCOV_LEVEL and --level take line, branch, condition or mcdc",
                   level);
  if (!settings->eager && strcmp(eager, "0") != 0)
    return failure(error, "CUCOV_EAGER and --eager take 0 or 1, not \"%s\"", eager);
  const char *side = variable_or("CUCOV_SIDE", "both");
  settings->leaves_out[SIDE_DEVICE] = !strcmp(side, side_name(SIDE_HOST));
  settings->leaves_out[SIDE_HOST] = !strcmp(side, side_name(SIDE_DEVICE));
  if (!settings->leaves_out[SIDE_DEVICE] && !settings->leaves_out[SIDE_HOST] && strcmp(side, "both") != 0)
    return failure(error, "there is no side \"%s\"; CUCOV_SIDE and --side take device, host or both", side);
  struct stat status;
  if (settings->root && (stat(settings->root, &status) || !S_ISDIR(status.st_mode)))
    return failure(error, "\"%s\" is no folder; CUCOV_ROOT and --root name the one that holds your sources",
                   settings->root);
  return true;
}

static const struct flag *flag_of(const struct setting *setting) {
  SCOPED_FREE char *name = must_printf("--%s", setting->key->name);
  return strcmp(setting->key->section, "build") != 0 ? NULL : find_flag(name);
}

static bool take_settings(const struct settings_file *file, struct error *error) {
  bool is_given[LENGTH(flags)], is_seen[LENGTH(flags)] = {0};
  for (size_t i = 0; i < LENGTH(flags); i++) is_given[i] = variable_or(flags[i].variable, NULL);
  EACH(setting, &file->settings) {
    const struct flag *flag = flag_of(setting);
    if (!flag || is_given[flag - flags]) continue;
    set_flag(flag, setting->value, &is_seen[flag - flags]);
    struct settings settings;
    struct error cause;
    if (!settings_read(&settings, &cause))
      return failure(error, "%s:%u: %s", file->path, setting->line, cause.message);
  }
  SCOPED_FREE char *folder = file->path ? settings_file_folder(file) : NULL;
  if (folder && !variable_or("CUCOV_ROOT", NULL)) setenv("CUCOV_ROOT", folder, 1);
  return true;
}

bool settings_take_file(const char *source, char **path, struct error *error) {
  struct settings settings;
  SCOPED(settings_file_free) struct settings_file file = {0};
  if (!settings_read(&settings, error) || !settings_file_load(source, &file, error)) return false;
  *path = file.path ? must_strdup(file.path) : NULL;
  return take_settings(&file, error);
}

static bool takes_a_path(const struct flag *flag) {
  return flag->value && (!strcmp(flag->value, "DIR") || !strcmp(flag->value, "DATABASE"));
}

bool settings_prepare_build(struct error *error) {
  char *given[LENGTH(flags)];
  for (size_t i = 0; i < LENGTH(flags); i++) {
    const char *value = variable_or(flags[i].variable, NULL);
    given[i] = value && takes_a_path(&flags[i]) ? realpath(value, NULL) : NULL;
    if (value && !given[i]) given[i] = must_strdup(value);
  }
  SCOPED_FREE char *path = NULL;
  bool is_good = settings_take_file(NULL, &path, error);
  for (size_t i = 0; i < LENGTH(flags); i++) { /* each source may have a file of its own */
    if (given[i])
      setenv(flags[i].variable, given[i], 1);
    else
      unsetenv(flags[i].variable);
    free(given[i]);
  }
  return is_good;
}

void settings_describe(struct buffer *out) {
  for (size_t i = 0; i < LENGTH(flags); i++)
    if (strcmp(flags[i].variable, PROFILE_VARIABLE) != 0)
      buffer_add_string(out, variable_or(flags[i].variable, ""));
  buffer_add_string(out, variable_or(EMPTY_PROBES_VARIABLE, ""));
}

void settings_print_help(FILE *out) {
  fputs(
      "usage: cucov [BUILD-FLAG...] nvcc ARG...\n\nCompile with probes. gcc, g++, clang, clang++, cc or c++ "
      "can stand in place of nvcc.\nEach flag can also be given as a "
      "variable,\nor under [build] in .cucov.ini.\n\n",
      out);
  for (size_t i = 0; i < LENGTH(flags); i++) {
    int width = fprintf(out, "  %s%s%s", flags[i].name, flags[i].value ? "=" : "",
                        flags[i].value ? flags[i].value : "");
    fprintf(out, "%*s%-15s%s\n", 22 - width, "", flags[i].variable, flags[i].help);
  }
  fputs("\nexample:\n  cucov --level=condition nvcc -O3 -arch=sm_90 app.cu -o app\n", out);
}
