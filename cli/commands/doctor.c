/* cucov doctor: checks this machine, and hands a binary to doctor_binary.c. */
#include "cli/commands/doctor.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "common/scoped.h"
#include "common/system/cuda_libraries.h"
#include "common/system/installed.h"
#include "common/text/terminal.h"
#include "instrument/nvrtc/child.h"
#include "redirect/redirect.h"

enum { OLDEST_ARCH = 75, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

void doctor_say(struct checkup *checkup, enum verdict verdict, const char *subject, const char *format, ...) {
  static const char *const words[] = {"ok", "note", "FIX"};
  static const enum colour colours[] = {COLOUR_GREEN, COLOUR_YELLOW, COLOUR_RED};
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&text, format, arguments) < 0) text = NULL;
  va_end(arguments);
  printf("%s%-6s%s%-11s", terminal_colour(stdout, colours[verdict]), words[verdict],
         terminal_colour(stdout, COLOUR_RESET), subject);
  terminal_print(stdout, must(text));
  putchar('\n');
  free(text);
  checkup->must_fix |= verdict == VERDICT_FIX;
}

/* The release as CUDA numbers it, like 13000, or 0. */
static int nvcc_release(void) {
  FILE *output = popen("nvcc --version 2>/dev/null", "r");
  int release = 0;
  for (char line[256]; output && fgets(line, sizeof line, output);) {
    char *at = strstr(line, "release ");
    if (!at) continue;
    release = 1000 * (int)strtol(at + strlen("release "), &at, 10);
    if (*at == '.') release += 10 * (int)strtol(at + 1, NULL, 10);
  }
  if (output) pclose(output);
  return release;
}

static int check_toolkit(struct checkup *checkup) {
  int release = nvcc_release();
  if (release)
    doctor_say(checkup, VERDICT_OK, "toolkit", "nvcc %d.%d", release / 1000, release % 1000 / 10);
  else
    doctor_say(checkup, VERDICT_NOTE, "toolkit",
               "no nvcc on PATH; to build here, get it from https://developer.nvidia.com/cuda-downloads");
  return release;
}

struct driver {
  int (*get_version)(int *);
  int (*init)(unsigned);
  int (*count_devices)(int *);
  int (*get_device)(int *, int);
  int (*get_name)(char *, int, int);
  int (*get_attribute)(int *, int, int);
};

static bool find(const struct cuda_library *library, const char *name, void *function) {
  void *address = dlsym(library->handle, name);
  memcpy(function, &address, sizeof address);
  return address;
}

static bool find_driver(const struct cuda_library *library, struct driver *driver) {
  return find(library, "cuDriverGetVersion", &driver->get_version) &&
         find(library, "cuInit", &driver->init) &&
         find(library, "cuDeviceGetCount", &driver->count_devices) &&
         find(library, "cuDeviceGet", &driver->get_device) &&
         find(library, "cuDeviceGetName", &driver->get_name) &&
         find(library, "cuDeviceGetAttribute", &driver->get_attribute);
}

static void check_gpu(struct checkup *checkup, const struct driver *driver, int ordinal) {
  char name[256] = "";
  int device, major, minor;
  if (driver->get_device(&device, ordinal) || driver->get_name(name, sizeof name - 1, device) ||
      driver->get_attribute(&major, ATTRIBUTE_MAJOR, device) ||
      driver->get_attribute(&minor, ATTRIBUTE_MINOR, device)) {
    doctor_say(checkup, VERDICT_FIX, "GPU", "%d does not answer; see what nvidia-smi says", ordinal);
    return;
  }
  int arch = 10 * major + minor;
  if (arch < OLDEST_ARCH)
    doctor_say(checkup, VERDICT_FIX, "GPU", "%d: %s is sm_%d; use one of sm_%d or newer", ordinal, name, arch,
               OLDEST_ARCH);
  else
    doctor_say(checkup, VERDICT_OK, "GPU", "%d: %s, sm_%d", ordinal, name, arch);
  if (arch > checkup->newest_arch) checkup->newest_arch = arch;
}

static void check_gpus(struct checkup *checkup, const struct driver *driver) {
  int count = 0, status = driver->init(0);
  if (!status) status = driver->count_devices(&count);
  if (!count)
    doctor_say(checkup, VERDICT_NOTE, "GPU",
               "none (CUDA status %d), so only host code can be measured; check CUDA_VISIBLE_DEVICES",
               status);
  for (int i = 0; i < count; i++) check_gpu(checkup, driver, i);
}

/* Gives the driver's version, or 0 if there is none. */
static int check_driver(struct checkup *checkup, int toolkit) {
  struct cuda_library library;
  struct driver driver;
  struct error error;
  int version = 0;
  if (!cuda_open_driver(&library, &error)) {
    doctor_say(checkup, VERDICT_NOTE, "driver", "%s", error.message);
    doctor_say(checkup, VERDICT_NOTE, "GPU", "none; building, host coverage and reports work without one");
    return 0;
  }
  if (!find_driver(&library, &driver) || driver.get_version(&version)) {
    doctor_say(checkup, VERDICT_FIX, "driver", "%s is no working driver; take it off LD_LIBRARY_PATH",
               library.path);
    return 0;
  }
  if (version / 1000 < toolkit / 1000)
    doctor_say(checkup, VERDICT_FIX, "driver",
               "for CUDA %d.%d, which cannot run what nvcc %d builds; update it", version / 1000,
               version % 1000 / 10, toolkit / 1000);
  else
    doctor_say(checkup, VERDICT_OK, "driver", "for CUDA %d.%d, %s", version / 1000, version % 1000 / 10,
               library.path);
  check_gpus(checkup, &driver);
  return version;
}

static void check_cupti(struct checkup *checkup, int driver_version) {
  struct cuda_library cupti;
  struct error error;
  if (cuda_open_cupti(driver_version, &cupti, &error))
    doctor_say(checkup, VERDICT_OK, "CUPTI", "%s (%s)", cupti.path, cupti.origin);
  else
    doctor_say(checkup, checkup->newest_arch ? VERDICT_FIX : VERDICT_NOTE, "CUPTI", "%s", error.message);
}

static void check_nvrtc(struct checkup *checkup) {
  struct error error;
  SCOPED_FREE char *hook = installed_library(NVRTC_HOOK_NAME, &error);
  if (!hook) return doctor_say(checkup, VERDICT_FIX, "NVRTC", "%s", error.message);
  struct cuda_library copies[2] = {0};
  for (int is_pips = 0; is_pips < 2; is_pips++) {
    struct cuda_library *nvrtc = &copies[is_pips];
    if (!cuda_open_nvrtc(is_pips, nvrtc) || (is_pips && nvrtc->handle == copies[0].handle)) continue;
    int release = 0;
    if (nvrtc_check(nvrtc->path, &release, &error))
      doctor_say(checkup, VERDICT_OK, "NVRTC", "%d.%d, %s (%s)", release / 100, release % 100, nvrtc->path,
                 nvrtc->origin);
    else
      doctor_say(checkup, VERDICT_FIX, "NVRTC", "%s (%s); use another release, or \"cucov run --no-jit\"",
                 error.message, nvrtc->path);
  }
  if (!copies[0].handle && !copies[1].handle)
    doctor_say(checkup, VERDICT_NOTE, "NVRTC",
               "none found; only programs that compile kernels as they run need it");
}

static void check_injection(struct checkup *checkup, const char *collector) {
  const char *injected = getenv("CUDA_INJECTION64_PATH");
  if (!injected || !*injected) return;
  char *resolved = realpath(injected, NULL);
  if (!resolved)
    doctor_say(checkup, VERDICT_FIX, "collector",
               "CUDA_INJECTION64_PATH names %s, which is missing; set it to %s", injected, collector);
  else if (strcmp(resolved, collector))
    doctor_say(checkup, VERDICT_NOTE, "collector", "CUDA_INJECTION64_PATH names another library, %s",
               injected);
  else if (!strstr(basename(injected), "cucov"))
    doctor_say(checkup, VERDICT_FIX, "collector", "host probes need \"cucov\" in the name of %s", injected);
  free(resolved);
}

static void check_collector(struct checkup *checkup) {
  char *prefix = realpath("/proc/self/exe", NULL);
  for (int up = 0; prefix && up < 2 && strchr(prefix, '/'); up++) *strrchr(prefix, '/') = '\0';
  char *expected = must_printf("%s/lib/libcucov.so", prefix ? prefix : "..");
  char *collector = realpath(expected, NULL);
  char *auditor = must_printf("%s/lib/" AUDIT_LIBRARY_NAME, prefix ? prefix : "..");
  bool has_collector = collector && !access(collector, R_OK);
  if (has_collector && !access(auditor, R_OK)) {
    doctor_say(checkup, VERDICT_OK, "collector", "%s", collector);
    check_injection(checkup, collector);
  } else {
    doctor_say(checkup, VERDICT_FIX, "collector",
               "%s is missing; move bin and lib together, or install again",
               has_collector ? auditor : expected);
  }
  free(auditor);
  free(collector);
  free(expected);
  free(prefix);
}

static int run(int argc, char **argv) {
  const struct usage usage = {
      .operands = "[BINARY]",
      .description =
          "Check the toolkit, the driver, CUPTI, the collector and NVRTC, and say what to change. Given a\n"
          "program, library or object, also list its units with probes, and their architectures.\n"
          "It ends with status 2 if a line says FIX. Having no GPU is only a note.",
      .example = "  cucov doctor ./app",
      .options = (const struct option_spec[]){{0}},
      .most_operands = 1,
  };
  int first = options_parse(argc, argv, &usage);
  struct checkup checkup = {0};
  int driver_version = check_driver(&checkup, check_toolkit(&checkup));
  check_cupti(&checkup, driver_version);
  check_collector(&checkup);
  check_nvrtc(&checkup);

  struct error error;
  if (first < argc && !doctor_check_binary(&checkup, argv[first], &error)) {
    fflush(stdout);
    return command_failed(&error);
  }
  return command_finished(checkup.must_fix ? STATUS_ERROR : STATUS_OK);
}

COMMAND("doctor", "check the toolkit, the driver, CUPTI, NVRTC and a binary", run);
