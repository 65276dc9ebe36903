#include "collector/base/driver.h"

#include <dlfcn.h>
#include <string.h>

#include "collector/base/threads.h"

struct cuda_functions cuda_functions;
_Thread_local bool inside_collector;

struct import {
  const char *name;
  void *pointer;
};

#define SPELL(name) #name
#define IMPORT(name) {SPELL(name), &cuda_functions.name},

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

bool driver_import_cupti(const struct cuda_library *cupti, struct error *error) {
  static const struct import imports[] = {CUPTI_FUNCTIONS(IMPORT){0}};
  if (!import_all(cupti, imports, error)) return false;
  cuda.cuptiGetVersion(&(uint32_t){0});
  for (const struct import *each = imports; cuda.cupti_redirection && each->name; each++) {
    any_function original = redirect_sibling(cuda.cupti_redirection, each->name);
    if (original) memcpy(each->pointer, &original, sizeof original);
  }
  return true;
}

bool driver_open(struct error *error) {
  static const struct import imports[] = {DRIVER_FUNCTIONS(IMPORT){0}};
  static struct cuda_library driver;
  if (!cuda_open_driver(&driver, error) || !import_all(&driver, imports, error)) return false;
  import(&driver, "cuFuncGetName", &cuda.cuFuncGetName);
  import(&driver, "cuCtxRecordEvent", &cuda.cuCtxRecordEvent);
  import(&driver, "cuStreamGetGreenCtx", &cuda.cuStreamGetGreenCtx);
  cuda.cuDriverGetVersion(&cuda.version);
  return true;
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
