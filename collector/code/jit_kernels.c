#include "collector/code/jit_kernels.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "collector/base/output.h"
#include "collector/code/linked_objects.h"
#include "common/system/cuda_libraries.h"
#include "redirect/loaded_object.h"

enum { MAX_FRAMES = 32 };
enum { HAS_UNHOOKED_NVRTC = 1, HAS_STATIC_NVRTC = 2 };

static atomic_uint suspicions;

struct survey {
  unsigned long long loads; /* that the loader had made when it was taken */
  unsigned found;
};

static bool is_hooked(const struct loaded_object *object) {
  struct dynamic_symbols symbols = object_symbols(object);
  for (const ElfW(Sym) *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++)
    if (!strcmp(symbols.names + symbol->st_name, "nvrtcCompileProgram"))
      return !object_defines(object, symbol);
  return true;
}

/* By one of NVRTC's messages, which outlasts stripping. */
static bool holds_nvrtc(const struct dl_phdr_info *info) {
  static const char message[] = "nvrtc: error: ";
  for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
    if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
        memmem((void *)(info->dlpi_addr + segment->p_vaddr), segment->p_filesz, message, strlen(message)))
      return true;
  return false;
}

static int survey_binary(struct dl_phdr_info *info, size_t size, void *argument) {
  (void)size;
  struct survey *survey = argument;
  struct loaded_object object = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum, getpagesize()};
  if (!*info->dlpi_name && survey->loads == info->dlpi_adds) return 1;
  survey->loads = info->dlpi_adds;
  if (file_is_named(info->dlpi_name, "libnvrtc"))
    survey->found |= is_hooked(&object) ? 0 : HAS_UNHOOKED_NVRTC;
  else if (!binary_is_installed(info->dlpi_name) && !cuda_is_nvidias(info->dlpi_name) && holds_nvrtc(info))
    survey->found |= HAS_STATIC_NVRTC;
  return 0;
}

/* Those libraries unpack their own kernels. */
static bool is_loaded_by_nvidias_library(void) {
  void *frames[MAX_FRAMES];
  Dl_info info;
  for (int i = backtrace(frames, MAX_FRAMES); i--;)
    if (dladdr(frames[i], &info) && cuda_is_nvidias(info.dli_fname)) return true;
  return false;
}

void jit_kernels_note_image(const void *image) {
  static struct survey survey; /* the loader's lock guards it */
  const char *jit = setting("CUCOV_JIT");
  if (suspicions || (jit && !strcmp(jit, "0")) || !(text_after(image, ELFMAG) || text_after(image, "//")) ||
      dladdr(image, &(Dl_info){0}))
    return;
  dl_iterate_phdr(survey_binary, &survey);
  if (survey.found && !is_loaded_by_nvidias_library()) suspicions = survey.found;
}

void jit_kernels_note_plain_launch(void) {
  static bool has_told;
  if (has_told || !suspicions) return;
  has_told = true;
  if (suspicions & HAS_STATIC_NVRTC)
    problem(PROBLEM_INCOMPLETE, "static-nvrtc",
            "kernels that were compiled at run time ran without probes and are unmeasured, because NVRTC is "
            "linked statically; link libnvrtc.so, or leave them out with \"cucov run --no-jit\"");
  else
    problem(
        PROBLEM_NOTED, "jit-plain",
        "kernels that were compiled at run time, as by NVRTC, ran without probes; to cover them, start the "
        "program with \"cucov run -- COMMAND\"");
}
