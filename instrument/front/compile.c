#include "instrument/front/compile.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/word_list.h"
#include "instrument/host/arguments.h"

static const char *after(const char *word, const char *start) {
  return strncmp(word, start, strlen(start)) != 0 ? NULL : word + strlen(start);
}

/* Moves `*word` onto the value if that is a word of its own. */
static void take_value(char *const **word, const char *options, const char **value) {
  SCOPED_FREE char *name = must_strndup(**word, strcspn(**word, "="));
  if (!word_list_has(options, name)) return;
  if (strchr(**word, '='))
    *value = strchr(**word, '=') + 1;
  else if ((*word)[1])
    *value = *++*word;
}

static bool is_source(const char *word, const char *language) {
  const char *dot = strrchr(word, '.');
  return *word != '-' && source_language(word, language) && !(dot && word_list_has(".o .a .so", dot)) &&
         file_is_regular(word);
}

static void read_flag(const char *word, struct compile *compile) {
  bool only_lists = word_list_has("-M -MM --generate-dependencies --generate-nonsystem-dependencies", word);
  const char *file = after(word, "-Wp,-MD,") ? after(word, "-Wp,-MD,") : after(word, "-Wp,-MMD,");
  compile->lists_dependencies |= only_lists || file ||
                                 word_list_has(
                                     "-MD -MMD --generate-dependencies-with-compile "
                                     "--generate-nonsystem-dependencies-with-compile",
                                     word);
  compile->makes_no_code |=
      only_lists || word_list_has("-E --preprocess -fsyntax-only -### --dryrun -dryrun", word);
  compile->stops_at_object |= word_list_has("-c --compile -dc --device-c", word);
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
    else if (word_list_has("-xc -xc++ -xcuda", *word))
      language = *word + 2;
    else if (is_source(*word, language))
      LIST_ADD(&compile.sources, *word);
    else
      read_flag(*word, &compile);
  }
  if (compile.sources.count) compile.source = *compile.sources.items;
  return compile;
}

void compile_free(struct compile *compile) {
  free(compile->sources.items);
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

/* It gets an empty rule too, as with -MP, so that make goes on when it is deleted. */
static void add_dependency(const char *file, const char *path) {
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

void compile_add_dependency(const struct compile *compile, const char *path) {
  if (!compile->lists_dependencies || !compile->source || strpbrk(path, "\n\t:;=%|\\")) return;
  if (compile->dependency_file || compile->makes_no_code) {
    const char *file = compile->dependency_file ? compile->dependency_file : compile->output;
    if (file) add_dependency(file, path);
    return;
  }
  EACH(source, &compile->sources) {
    SCOPED_FREE char *file = with_ending(compile->output ? compile->output : basename(*source), ".d");
    SCOPED_FREE char *of_link = must_printf("a-%s", file); /* as GCC names it for a.out */
    add_dependency(file, path);
    if (!compile->output && !compile->stops_at_object) add_dependency(of_link, path);
  }
}
