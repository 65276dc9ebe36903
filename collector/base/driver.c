#include "collector/base/driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "collector/base/threads.h"
#include "collector/cupti/late_redirect.h"
#include "common/cuda_libraries.h"

struct cuda_functions cuda;
_Thread_local bool inside_collector;

struct import {
  const char *name;
  void *pointer;
};

#define SPELL(name) #name
#define IMPORT(name) {SPELL(name), &cuda.name},

static bool import(const struct cuda_library *library, const char *name, void *pointer) {
  void *address = dlsym(library->handle, name);
  if (!address) dlerror(); /* or the program would take it for its own */
  memcpy(pointer, &address, sizeof address);
  return address != NULL;
}

static bool import_all(const struct cuda_library *library, const struct import *imports,
                       struct error *error) {
  for (; imports->name; imports++)
    if (!import(library, imports->name, imports->pointer))
      return failure(error, "%s lacks %s; cucov needs CUDA 12 or newer", library->path, imports->name);
  return true;
}

static struct error cupti_error;
static bool has_cupti;
static _Thread_local bool is_opening_cupti;

bool cupti_note_own_call(const struct redirection *called) {
  if (is_opening_cupti) cuda.cupti_redirection = called;
  return is_opening_cupti;
}

static bool import_cupti(const struct cuda_library *cupti) {
  static const struct import imports[] = {CUPTI_FUNCTIONS(IMPORT){0}};
  if (!import_all(cupti, imports, &cupti_error)) return false;
  cuda.cuptiGetVersion(&(uint32_t){0});
  for (const struct import *each = imports; cuda.cupti_redirection && each->name; each++) {
    any_function original = redirect_sibling(cuda.cupti_redirection, each->name);
    if (original) memcpy(each->pointer, &original, sizeof original);
  }
  return true;
}

static void open_cupti_once(void) {
  static struct cuda_library cupti;
  is_opening_cupti = true;
  has_cupti = cuda_open_cupti(cuda.version, &cupti, &cupti_error);
  dlerror();
  if (has_cupti && !cupti.was_loaded) late_hide_library(cupti.handle);
  late_redirect_cupti();
  cuda.cupti_may_have_run = cupti.was_loaded && !late_redirect_is_needless();
  const char *suffix = has_cupti ? strstr(cupti.path, CUPTI_NAME ".") : NULL;
  if (suffix) cuda.cupti_version = (int)strtol(suffix + strlen(CUPTI_NAME "."), NULL, 10);
  has_cupti = has_cupti && import_cupti(&cupti);
  is_opening_cupti = false;
}

bool cupti_open(struct error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_cupti_once);
  if (!has_cupti) *error = cupti_error;
  return has_cupti;
}

bool driver_open(struct error *error) {
  static const struct import imports[] = {DRIVER_FUNCTIONS(IMPORT){0}};
  static struct cuda_library driver;
  if (!cuda_open_driver(&driver, error) || !import_all(&driver, imports, error)) return false;
  import(&driver, "cuFuncGetName", &cuda.cuFuncGetName);
  import(&driver, "cuCtxRecordEvent", &cuda.cuCtxRecordEvent);
  import(&driver, "cuStreamGetGreenCtx", &cuda.cuStreamGetGreenCtx);
  cuda.cuDriverGetVersion(&cuda.version);
  return cupti_open(error);
}

const char *cupti_error_name(CUptiResult result) {
  const char *name = NULL;
  return !cuda.cuptiGetResultString(result, &name) && name ? name : "an unknown error";
}

CUresult stream_wait(CUstream stream, int milliseconds) {
  int64_t start = now_ms();
  for (;;) {
    CUresult result = cuda.cuStreamQuery(stream);
    int64_t waited = now_ms() - start;
    if (result != CUDA_ERROR_NOT_READY || waited > milliseconds) return result;
    if (waited > 1) sleep_us(100);
  }
}
