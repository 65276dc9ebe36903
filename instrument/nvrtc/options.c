#include "instrument/nvrtc/options.h"

#include <limits.h>
#include <string.h>

#include "instrument/device/build.h"
#include "nvrtc/message.h"

enum meaning {
  OTHER,
  ARCH,
  FOLDER,
  DEFINITION,
  PREINCLUDE,
  STANDARD,
  REGISTER_LIMIT,
  FOR_PTXAS,
  RELOCATABLE,
  DEBUG,
  DEBUG_OPTIMISED,
  LINE_INFO,
  FAST_COMPILE,
  ALL_FOR_DEVICE,
  LTO,
  OPTIX,
  WRITES_FILE
};

/* `last_step` is the last that repeats it, or -1. */
static const struct option {
  const char *names[2];
  bool takes_value;
  enum meaning meaning;
  int last_step;
} table[] = {
    {{"-arch", "--gpu-architecture"}, true, ARCH, STEP_PREPROCESS},
    {{"-I", "--include-path"}, true, FOLDER, STEP_PREPROCESS},
    {{"-D", "--define-macro"}, true, DEFINITION, STEP_PTX},
    {{"-U", "--undefine-macro"}, true, OTHER, STEP_PTX},
    {{"-include", "--pre-include"}, true, PREINCLUDE, STEP_PREPROCESS},
    {{"-include", "--preinclude"}, true, PREINCLUDE, STEP_PREPROCESS},
    {{"-std", "--std"}, true, STANDARD, STEP_PTX},
    {{"-maxrregcount", "--maxrregcount"}, true, REGISTER_LIMIT, STEP_ASSEMBLE},
    {{"-Xptxas", "--ptxas-options"}, true, FOR_PTXAS, STEP_ASSEMBLE},
    {{"-rdc", "--relocatable-device-code"}, true, RELOCATABLE, STEP_ASSEMBLE},
    {{"-dc", "--device-c"}, false, RELOCATABLE, STEP_ASSEMBLE},
    {{"-G", "--device-debug"}, false, DEBUG, STEP_PTX},
    {{"-dopt", "--dopt"}, true, DEBUG_OPTIMISED, STEP_PTX},
    {{"-lineinfo", "--generate-line-info"}, false, LINE_INFO, STEP_PTX},
    {{"-Ofc", "--Ofast-compile"}, true, FAST_COMPILE, STEP_ASSEMBLE},
    {{"-default-device", "--device-as-default-execution-space"}, false, ALL_FOR_DEVICE, STEP_PTX},
    {{"-minimal", "--minimal"}, false, OTHER, STEP_PTX},
    {{"-dlto", "--dlink-time-opt"}, false, LTO, STEP_PREPROCESS},
    {{"-optix-ir", "--optix-ir"}, false, OPTIX, STEP_PREPROCESS},
    {{"-no-cache", "--no-cache"}, false, OTHER, -1},
    /* With a precompiled header the preprocessed text would lack the headers. */
    {{"-pch", "--pch"}, false, WRITES_FILE, -1},
    {{"-use-pch", "--use-pch"}, true, WRITES_FILE, -1},
    {{"-create-pch", "--create-pch"}, true, WRITES_FILE, -1},
    {{"-pch-dir", "--pch-dir"}, true, WRITES_FILE, -1},
    {{"-time", "--time"}, true, WRITES_FILE, -1},
    {{"-fdevice-time-trace", "--fdevice-time-trace"}, true, WRITES_FILE, -1},
};

/* `value` stays NULL if it is the next word. */
static const struct option *find_option(const char *word, const char **value) {
  static const struct option unknown = {.last_step = STEP_ASSEMBLE};
  word += strspn(word, " \t");
  for (const struct option *option = table; option < table + LENGTH(table); option++)
    for (size_t i = 0; i < LENGTH(option->names); i++) {
      size_t size = strlen(option->names[i]);
      const char *rest = strncmp(word, option->names[i], size) ? NULL : word + size;
      if (!rest || (*rest && !strchr("= \t", *rest) && !(size == 2 && option->takes_value))) continue;
      if (*rest) *value = rest + strspn(rest, "= \t");
      return option;
    }
  return &unknown;
}

static void read_register_limit(struct nvrtc_options *options, const char *text) {
  const char *digits = text ? strpbrk(text, "0123456789") : NULL;
  if (digits && *digits != '0') options->register_limit = (unsigned)strtoul(digits, NULL, 10);
}

static void take(struct nvrtc_options *options, enum meaning meaning, const char *value) {
  switch (meaning) {
    case ARCH:
      options->arch = strchr(value, '_') ? strchr(value, '_') + 1 : NULL;
      options->wants_cubin = !strncmp(value, "sm_", 3);
      break;
    case FOLDER:
      LIST_ADD(&options->folders, value);
      break;
    case DEFINITION:
      LIST_ADD(&options->definitions, value);
      break;
    case PREINCLUDE:
      LIST_ADD(&options->preincludes, value);
      break;
    case STANDARD:
      options->is_cpp11 = !strcmp(value, "c++11");
      break;
    case REGISTER_LIMIT:
      read_register_limit(options, value);
      break;
    case FOR_PTXAS:
      read_register_limit(options, strstr(value, "maxrregcount"));
      break;
    case RELOCATABLE:
      options->is_relocatable = strcmp(value, "false") != 0;
      break;
    case FAST_COMPILE:
      options->is_unoptimised |= !strcmp(value, "max");
      break;
    case ALL_FOR_DEVICE:
      options->is_all_for_device = true;
      break;
    case LTO:
      options->refusal = CAUSE_LTO;
      break;
    case OPTIX:
      options->refusal = CAUSE_OPTIX;
      break;
    default:
      break;
  }
  options->has_other_output |= meaning == LTO || meaning == OPTIX || meaning == WRITES_FILE;
}

/* The PTX has the debugging information already, and NVRTC would add that of the text around it. */
static void tell_ptxas_of_debugging(struct nvrtc_options *options, const bool *is_given) {
  static const char *const words[] = {"-Xptxas=-g", "-Xptxas=--dont-merge-basicblocks",
                                      "-Xptxas=--return-at-end"};
  bool is_plain_debug = is_given[DEBUG] && !is_given[DEBUG_OPTIMISED];
  options->is_unoptimised |= is_plain_debug;
  for (size_t i = 0; is_plain_debug && i < LENGTH(words); i++)
    LIST_ADD(&options->words[STEP_ASSEMBLE], words[i]);
  if (!is_plain_debug && (is_given[DEBUG] || is_given[LINE_INFO]))
    LIST_ADD(&options->words[STEP_ASSEMBLE], "-Xptxas=--generate-line-info");
}

struct nvrtc_options nvrtc_options_read(const struct buffer *request) {
  struct nvrtc_options options = {.register_limit = UINT_MAX};
  bool is_given[WRITES_FILE + 1] = {0};
  EACH_FIELD(word, request, FIELD_OPTION) {
    const char *first = word.bytes, *value = NULL;
    const struct option *option = find_option(first, &value);
    struct span next = message_next(request, FIELD_OPTION, word);
    if (option->takes_value && !value && next.bytes) value = (word = next).bytes;
    for (int step = 0; step <= option->last_step; step++) {
      LIST_ADD(&options.words[step], first);
      if (word.bytes != first) LIST_ADD(&options.words[step], word.bytes);
    }
    take(&options, option->meaning, value ? value : "");
    is_given[option->meaning] = true;
    if (option->names[0]) continue;
    options.has_other_output |= strstr(first, "tile") || strstr(first, "lto") || strstr(first, "syntax-only");
    options.may_read_other_files |= strstr(first, "-X") != NULL;
  }
  tell_ptxas_of_debugging(&options, is_given);
  return options;
}

void nvrtc_options_free(struct nvrtc_options *options) {
  for (int step = 0; step < STEP_COUNT; step++) free(options->words[step].items);
  free(options->folders.items);
  free(options->preincludes.items);
  free(options->definitions.items);
}
