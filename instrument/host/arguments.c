#include "instrument/host/arguments.h"

#include <string.h>
#include <unistd.h>

#include "common/system/file.h"
#include "common/text/word_list.h"
#include "instrument/host/response_files.h"

enum form {
  ALONE,
  JOINED,   /* anything may follow in the same word */
  SEPARATE, /* its value is the next word */
  EITHER,
};

/* Spaces separate names, and the first that fits counts. */
static const struct option {
  enum role role;
  enum form form;
  const char *names;
} options[] = {
    {ROLE_NO_CODE, ALONE,
     "-E -M -MM -fsyntax-only -### --version --precompile --analyze -emit-ast --cuda-device-only "
     "--offload-device-only -fmodule-only --preprocess --dependencies --user-dependencies"},
    {ROLE_NO_CODE, JOINED,
     "--help --target-help -print- --print- -dumpversion -dumpfullversion -dumpmachine -dumpspecs -cc1 "
     "-fmodule-header"},
    {ROLE_LAST_STEP, ALONE, "-c -S"},
    {ROLE_OTHER, JOINED, "-object-file-name= -objc"},
    {ROLE_OUTPUT, JOINED, "--output="},
    {ROLE_OUTPUT, EITHER, "-o"},
    {ROLE_LANGUAGE, JOINED, "--language="},
    {ROLE_LANGUAGE, EITHER, "-x"},
    {ROLE_DEPENDENCY, ALONE, "-MD -MMD -MP -MG"},
    {ROLE_DEPENDENCY, JOINED, "-Wp,-M -fdeps-"},
    {ROLE_DEPENDENCY, EITHER, "-MF -MT -MQ"},
    {ROLE_MACRO, JOINED, "--define-macro= --undefine-macro="},
    {ROLE_MACRO, EITHER, "-D -U"},
    {ROLE_INCLUDE, SEPARATE, "-include-pch"},
    {ROLE_INCLUDE, JOINED, "--include= --imacros="},
    {ROLE_INCLUDE, EITHER, "-include -imacros"},
    {ROLE_TEXT_FORM, ALONE,
     "-P -C -CC -dM -dD -dN -dI -dU -fdirectives-only -fpch-preprocess -Wp,-P -fdebug-cpp"},
    {ROLE_CHARSET, JOINED, "-finput-charset="},
    {ROLE_REPORT, ALONE, "-v --verbose -H"},
    {ROLE_REPORT, JOINED, "-save-temps --save-temps -fdiagnostics-format= -fdiagnostics-add-output="},
    {ROLE_REPORT, SEPARATE, "--serialize-diagnostics -serialize-diagnostics -aux-info"},
    {ROLE_REPORT, EITHER, "-MJ"},
    {ROLE_FEW_ERRORS, JOINED, "-Wfatal-errors -fmax-errors= -ferror-limit="},
    {ROLE_SIDE_FILE, JOINED,
     "-gsplit-dwarf --coverage -coverage -ftest-coverage -fprofile-arcs -fprofile-generate -fstack-usage "
     "-fdump- -fcallgraph-info -ftime-trace -fsave-optimization-record"},
    {ROLE_OTHER, SEPARATE,
     "-I -L -l -A -B -F -T -e -u -z -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore "
     "-isysroot -imultilib -imultiarch -isystem-after -cxx-isystem -stdlib++-isystem -ivfsoverlay -Xlinker "
     "-Xassembler -Xpreprocessor -Xclang -Xanalyzer -Xarch_host -Xarch_device -Xcuda-ptxas -Xcuda-fatbinary "
     "-Xopenmp-target -Xoffload-linker -mllvm -target -arch --param --sysroot -specs --specs --config "
     "-resource-dir -gcc-toolchain -wrapper -dumpbase -dumpbase-ext -dumpdir -rpath -Tbss -Tdata -Ttext "
     "-working-directory -fdebug-compilation-dir --std --include-directory-after --include-prefix "
     "--include-with-prefix --include-with-prefix-before --include-with-prefix-after --library-directory "
     "--prefix --for-linker --for-assembler -dependency-file -dependency-dot -iframework -iwithsysroot"},
};

/* Long names of options that have a role. */
static const char *const synonyms[][2] = {{"--compile", "-c"},
                                          {"--assemble", "-S"},
                                          {"--output", "-o"},
                                          {"--language", "-x"},
                                          {"--define-macro", "-D"},
                                          {"--undefine-macro", "-U"},
                                          {"--include", "-include"},
                                          {"--imacros", "-imacros"},
                                          {"--include-directory", "-I"},
                                          {"--write-dependencies", "-MD"},
                                          {"--write-user-dependencies", "-MMD"},
                                          {"--no-line-commands", "-P"},
                                          {"--comments", "-C"},
                                          {"--comments-in-macros", "-CC"},
                                          {"--trace-includes", "-H"}};

/* What names a source, after a dot or -x. Only nvcc says "cu". */
static const struct {
  const char *language, *suffixes;
} languages[] = {{"c", "c"},
                 {"c++", "cc cp cxx cpp CPP c++ C"},
                 {"cuda", "cu"},
                 {"cu", ""},
                 {"c++-module", "cppm ccm cxxm c++m"},
                 {"cpp-output", "i"},
                 {"c++-cpp-output", "ii"},
                 {"cuda-cpp-output", "cui"}};

const char *source_language(const char *name, const char *forced) {
  const char *dot = strrchr(name, '.');
  for (size_t i = 0; i < LENGTH(languages); i++)
    if (strcmp(forced, "none") ? !strcmp(forced, languages[i].language)
                               : dot && word_list_has(languages[i].suffixes, dot + 1))
      return languages[i].language;
  return NULL;
}

/* CMake passes a precompiled header to Clang's front end as -Xclang -include -Xclang FILE. */
static struct argument read_front_end_option(char *const *words) {
  if (word_list_has("-include -include-pch", words[1]) && words[2] && words[3])
    return (struct argument){words, 4, ROLE_INCLUDE, .value = words[3]};
  bool has_no_code =
      word_list_find("-emit-pch -emit-module -ast-", (struct span){words[1], strlen(words[1])}, WORD_STARTS);
  return (struct argument){words, 2, has_no_code ? ROLE_NO_CODE : ROLE_OTHER, .value = words[1]};
}

static struct argument read_option(char **words) {
  for (size_t i = 0; i < LENGTH(synonyms); i++)
    if (!strcmp(*words, synonyms[i][0])) *words = (char *)synonyms[i][1];
  if (!strcmp(*words, "-Xpreprocessor") && words[1] && !strcmp(words[1], "-P"))
    return (struct argument){words, 2, ROLE_TEXT_FORM, .value = ""};
  if (!strcmp(*words, "-Xclang") && words[1]) return read_front_end_option(words);
  for (const struct option *option = options; option < options + LENGTH(options); option++) {
    bool is_whole = option->form == ALONE || option->form == SEPARATE;
    const char *rest = *words + word_list_find(option->names, (struct span){*words, strlen(*words)},
                                               is_whole ? WORD_IS_WHOLE : WORD_STARTS);
    if (rest == *words) continue;
    if (*rest || option->form == ALONE || option->form == JOINED)
      return (struct argument){words, 1, option->role, .value = rest};
    return words[1] ? (struct argument){words, 2, option->role, .value = words[1]}
                    : (struct argument){words, 1, ROLE_NO_CODE, .value = ""};
  }
  /* What follows a long option that we do not know, and is no file, can only be its value. */
  bool has_value =
      (*words)[1] == '-' && !strchr(*words, '=') && words[1] && *words[1] != '-' && access(words[1], F_OK);
  return (struct argument){words, 1 + has_value, ROLE_OTHER, .value = has_value ? words[1] : ""};
}

/* It can be read only once, and is no file that a report could name. */
static bool is_stream(const char *name) {
  return !strcmp(name, "-") || !strcmp(name, "/dev/stdin") || (!access(name, F_OK) && !file_is_regular(name));
}

static struct argument read_file(char *const *words, const char *forced) {
  const char *language = is_stream(*words) ? NULL : source_language(*words, forced);
  return (struct argument){
      words, 1, language ? ROLE_SOURCE : ROLE_INPUT, *words, language ? language : "none", forced};
}

/* GCC refuses that, but only if it sees both. */
static bool overwrites_source(const struct arguments *arguments) {
  const struct argument *output = arguments_find(arguments, ROLE_OUTPUT);
  EACH(argument, &arguments->list)
    if (output && argument->role == ROLE_SOURCE && file_is_same(argument->value, output->value)) return true;
  return false;
}

bool arguments_read(char *const *command, struct arguments *arguments) {
  *arguments = (struct arguments){.compiler = *command};
  if (!response_files_expand(command + 1, &arguments->words, &arguments->owned)) return false;
  const char *forced = "none";
  for (char **words = arguments->words.words.items; words && *words;) {
    struct argument argument = **words == '-' && (*words)[1] ? read_option(words) : read_file(words, forced);
    if (argument.role == ROLE_LANGUAGE) forced = argument.value;
    arguments->source_count += argument.role == ROLE_SOURCE;
    arguments->file_count += argument.role == ROLE_SOURCE || argument.role == ROLE_INPUT;
    LIST_ADD(&arguments->list, argument);
    words += argument.count;
  }
  bool has_too_many_outputs = arguments->file_count > 1 && arguments_find(arguments, ROLE_LAST_STEP) &&
                              arguments_find(arguments, ROLE_OUTPUT);
  return arguments->source_count && !arguments_find(arguments, ROLE_NO_CODE) && !has_too_many_outputs &&
         !overwrites_source(arguments);
}

void arguments_free(struct arguments *arguments) {
  free(arguments->list.items);
  command_free(&arguments->words);
  command_free_words(&arguments->owned);
}

const struct argument *arguments_find(const struct arguments *arguments, unsigned roles) {
  const struct argument *last = NULL;
  EACH(argument, &arguments->list)
    if (argument->role & roles) last = argument;
  return last;
}

const struct argument *arguments_find_start(const struct arguments *arguments, const char *start) {
  const struct argument *last = NULL;
  EACH(argument, &arguments->list)
    if (!strncmp(*argument->words, start, strlen(start))) last = argument;
  return last;
}

void argument_add_to(const struct argument *argument, struct command_line *command) {
  for (size_t i = 0; i < argument->count; i++) command_add(command, argument->words[i]);
}
