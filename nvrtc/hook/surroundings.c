#include "nvrtc/hook/surroundings.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/system/cuda_libraries.h"
#include "redirect/loaded_object.h"

enum { MAX_FRAMES = 64, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

#define FIND(library, variable, name) ((variable) = (__typeof__(variable))dlsym(library, name))

static const struct link_map *binary_at(const void *address) {
  Dl_info info;
  struct link_map *map = NULL;
  return dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) ? map : NULL;
}

static void add_binary(struct buffer *request, enum field field, const char *name) {
  char path[PATH_MAX];
  message_add_text(request, field, realpath(*name ? name : "/proc/self/exe", path) ? path : name);
}

static int add_if_builtins(struct dl_phdr_info *object, size_t size, void *request) {
  (void)size;
  if (file_is_named(object->dlpi_name, "libnvrtc-builtins"))
    add_binary(request, FIELD_BUILTINS, object->dlpi_name);
  return 0;
}

/* Only if the program has started CUDA. */
static void add_gpus(struct buffer *request) {
  void *driver = dlopen(CUDA_DRIVER_NAME, RTLD_LAZY | RTLD_NOLOAD);
  int (*count_devices)(int *), (*get_attribute)(int *, int, int);
  int count = 0, major = 0, minor = 0;
  if (driver && FIND(driver, count_devices, "cuDeviceGetCount") &&
      FIND(driver, get_attribute, "cuDeviceGetAttribute"))
    for (int i = count_devices(&count) ? INT_MAX : 0; i < count; i++) {
      char number[16];
      if (get_attribute(&major, ATTRIBUTE_MAJOR, i) || get_attribute(&minor, ATTRIBUTE_MINOR, i)) continue;
      snprintf(number, sizeof number, "%d", 10 * major + minor);
      message_add_text(request, FIELD_GPU, number);
    }
  if (driver) dlclose(driver);
}

static void add_callers(struct buffer *request) {
  void *frames[MAX_FRAMES];
  const struct link_map *own = binary_at((void *)add_callers), *previous = NULL;
  for (int i = 0, count = backtrace(frames, MAX_FRAMES); i < count; i++) {
    const struct link_map *binary = binary_at(frames[i]);
    bool has_left_us = previous && binary != own; /* a sanitizer's frame may come before ours */
    if (binary && has_left_us && binary != previous) add_binary(request, FIELD_CALLER, binary->l_name);
    if (has_left_us || binary == own) previous = binary ? binary : own;
  }
}

/* Through the stable ABI. */
static void add_scripts(struct buffer *request) {
  void *(*this_thread)(void), *(*top_frame)(void), *(*attribute)(void *, const char *);
  int (*lock)(void);
  void (*unlock)(int), (*hold)(void *), (*release)(void *), (*clear_error)(void);
  const char *(*text_of)(void *, void *);
  if (!FIND(RTLD_DEFAULT, this_thread, "PyGILState_GetThisThreadState") || !this_thread() ||
      !FIND(RTLD_DEFAULT, lock, "PyGILState_Ensure") || !FIND(RTLD_DEFAULT, unlock, "PyGILState_Release") ||
      !FIND(RTLD_DEFAULT, top_frame, "PyEval_GetFrame") || !FIND(RTLD_DEFAULT, clear_error, "PyErr_Clear") ||
      !FIND(RTLD_DEFAULT, attribute, "PyObject_GetAttrString") || !FIND(RTLD_DEFAULT, hold, "Py_IncRef") ||
      !FIND(RTLD_DEFAULT, release, "Py_DecRef") || !FIND(RTLD_DEFAULT, text_of, "PyUnicode_AsUTF8AndSize"))
    return;
  int state = lock();
  void *frame = top_frame();
  hold(frame);
  for (int depth = 0; frame && depth < MAX_FRAMES; depth++) {
    void *code = attribute(frame, "f_code"), *file = code ? attribute(code, "co_filename") : NULL;
    const char *path = file ? text_of(file, NULL) : NULL;
    if (path) message_add_text(request, FIELD_SCRIPT, path);
    void *outer = path ? attribute(frame, "f_back") : NULL;
    if (!path) clear_error();
    release(file);
    release(code);
    release(frame);
    frame = outer;
  }
  release(frame);
  unlock(state);
}

/* Such a caller takes Python's lock itself as the call returns, so taking it here cannot bring a deadlock. */
static bool is_python_binding(const char *binary) {
  return binary && (strstr(binary, "/cupy_backends/") || strstr(binary, "/cuda/bindings/") ||
                    strstr(binary, "/cuda/core/") || file_is_named(binary, "libffi") ||
                    file_is_named(binary, "_ctypes") || file_is_named(binary, "_cffi_backend"));
}

void surroundings_add(const struct nvrtc *nvrtc, struct buffer *request) {
  const struct link_map *library = binary_at((void *)nvrtc->compile);
  if (library) add_binary(request, FIELD_LIBRARY, library->l_name);
  dl_iterate_phdr(add_if_builtins, request);
  add_gpus(request);
  add_callers(request);
  if (is_python_binding(message_get(request, FIELD_CALLER).bytes)) add_scripts(request);
  dlerror();
}
