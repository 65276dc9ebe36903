#include "instrument/front/compile.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"

static bool is_among(const char *word, const char *list) {
  size_t length = strlen(word);
  for (const char *at = list; length && (at = strstr(at, word)); at++)
    if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return !strchr(word, ' ');
  return false;
}

static const char *after(const char *word, const char *start) {
  return strncmp(word, start, strlen(start)) != 0 ? NULL : word + strlen(start);
}

/* Moves `*word` onto the value if that is a word of its own. */
static void take_value(char *const **word, const char *options, const char **value) {
  SCOPED_FREE char *name = must_strndup(**word, strcspn(**word, "="));
  if (!is_among(name, options)) return;
  if (strchr(**word, '='))
    *value = strchr(**word, '=') + 1;
  else if ((*word)[1])
    *value = *++*word;
}

static bool is_source(const char *word, const char *language) {
  const char *dot = strrchr(word, '.');
  bool is_code = strcmp(language, "none") != 0
                     ? is_among(language, "c c++ cu cuda")
                     : dot && is_among(dot, ".c .cc .cp .cpp .cxx .c++ .C .CPP .cu .cppm");
  return *word != '-' && is_code && !(dot && is_among(dot, ".o .a .so")) && file_is_regular(word);
}

static void read_flag(const char *word, struct compile *compile) {
  bool only_lists = is_among(word, "-M -MM --generate-dependencies --generate-nonsystem-dependencies");
  const char *file = after(word, "-Wp,-MD,") ? after(word, "-Wp,-MD,") : after(word, "-Wp,-MMD,");
  compile->lists_dependencies |= only_lists || file ||
                                 is_among(word,
                                          "-MD -MMD --generate-dependencies-with-compile "
                                          "--generate-nonsystem-dependencies-with-compile");
  compile->makes_no_code |=
      only_lists || is_among(word, "-E --preprocess -fsyntax-only -### --dryrun -dryrun");
  compile->stops_at_object |= is_among(word, "-c --compile -dc --device-c");
  if (file || (file = after(word, "-MF"))) compile->dependency_file = file;
  if (after(word, "-o") && strpbrk(word, "./") && !strchr(word, '=')) compile->output = word + 2;
}

struct compile compile_read(char *const *words) {
  struct compile compile = {0};
  const char *language = "none", *other = NULL;
  for (char *const *word = words + 1; *word; word++) {
    const char *value = NULL;
    if (take_value(&word, "-o --output --output-file", &value), value)
      compile.output = value;
    else if (take_value(&word, "-MF --dependency-output", &value), value)
      compile.dependency_file = value;
    else if (take_value(&word, "-x --x --language", &value), value)
      language = value;
    else if (take_value(&word,
                        "-MT -MQ --dependency-target-name -include --pre-include -imacros -include-pch "
                        "-ccbin --compiler-bindir -optf --options-file -Xclang",
                        &other),
             other)
      other = NULL;
    else if (is_among(*word, "-xc -xc++ -xcuda"))
      language = *word + 2;
    else if (!compile.source && is_source(*word, language))
      compile.source = *word;
    else
      read_flag(*word, &compile);
  }
  return compile;
}

bool compile_is_test_program(const struct compile *compile) {
  static const char *const places[] = {"*/CMakeFiles/CMakeScratch/*",
                                       "*/CMakeFiles/CMakeTmp/*",
                                       "*/CMakeFiles/[0-9]*/CompilerId*/*",
                                       "*/cmTC_?????.dir/*",
                                       "*/meson-private/*",
                                       "*/conftest.dir/*",
                                       "*/CMakeFiles/_CMakeLTOTest-*/*",
                                       "*/CMakeFiles/FortranCInterface/*"};
  if (compile->source && after(compile->source, "conftest.")) return true;
  SCOPED_FREE char *folder = getcwd(NULL, 0);
  const char *const files[] = {compile->source, compile->output};
  for (size_t i = 0; i < LENGTH(files) && compile->source; i++) {
    SCOPED_FREE char *path = must_printf("%s/%s", folder ? folder : "", files[i] ? files[i] : "");
    for (size_t j = 0; j < LENGTH(places); j++)
      if (!fnmatch(places[j], path, 0)) return true;
  }
  return false;
}

static char *with_ending(const char *name, const char *ending) {
  const char *dot = strrchr(basename(name), '.');
  return must_printf("%.*s%s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name, ending);
}

char *compile_object_path(const struct compile *compile) {
  return compile->output ? must_strdup(compile->output) : with_ending(basename(compile->source), ".o");
}

static char *dependency_path(const struct compile *compile) {
  if (compile->dependency_file) return must_strdup(compile->dependency_file);
  if (compile->makes_no_code) return must_strdup(compile->output ? compile->output : "");
  SCOPED_FREE char *object = compile_object_path(compile);
  return with_ending(object, ".d");
}

/* It gets an empty rule too, as with -MP, so that make goes on when it is deleted. */
void compile_add_dependency(const struct compile *compile, const char *path) {
  if (!compile->lists_dependencies || !compile->source || strpbrk(path, "\n\t:;=%|\\")) return;
  SCOPED_FREE char *file = dependency_path(compile);
  SCOPED(buffer_free) struct buffer old = {0}, name = {0}, new = {0};
  for (; *path; path++)
    buffer_printf(&name, "%s%c", *path == '$' ? "$" : strchr(" #", *path) ? "\\" : "", *path);
  struct error error;
  if (!file_is_regular(file) || !file_read(file, &old, &error)) return;
  const char *text = buffer_text(&old), *end = text;
  while (*(end = strchrnul(end, '\n')) && end > text && end[-1] == '\\') end++;
  if (*text == '#' || !memchr(text, ':', (size_t)(end - text)) || strstr(text, must_text(&name))) return;
  buffer_printf(&new, "%.*s \\\n %s%s\n%s:\n", (int)(end - text), text, name.data, end, name.data);
  if (!file_write(file, must_text(&new), new.size, &error)) complain("warning: %s", error.message);
}
