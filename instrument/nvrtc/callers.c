#include "instrument/nvrtc/callers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/cuda_libraries.h"
#include "common/system/file.h"
#include "common/system/path.h"
#include "instrument/sources/project_root.h"
#include "instrument/strings/cache.h"
#include "nvrtc/message.h"
#include "redirect/redirect.h"

static bool holds_any(const char *path, const char *const *parts) {
  while (*parts && !strstr(path, *parts)) parts++;
  return *parts;
}

bool path_is_installed(const char *path) {
  static const char *const starts[] = {
      "/lib/",         "/lib64/",        "/usr/bin/",           "/usr/lib",
      "/usr/include/", "/usr/local/lib", "/usr/local/include/", "/usr/local/cuda"};
  for (size_t i = 0; i < LENGTH(starts); i++)
    if (!strncmp(path, starts[i], strlen(starts[i]))) return true;
  if (holds_any(path, (const char *[]){"/site-packages/", "/dist-packages/", "/lib/python3", NULL}))
    return true;
  SCOPED_FREE char *toolkit = path_folder_holding(path, "crt/host_defines.h"),
                   *conda = path_folder_holding(path, "conda-meta");
  return toolkit || conda;
}

bool path_may_be_installed_project(const char *path) {
  return strstr(path, "-packages/") &&
         !holds_any(path, (const char *[]){"-packages/cupy/", "-packages/nvidia/", "-packages/cuda/",
                                           "-packages/torch/", "-packages/numba_cuda/", NULL});
}

static bool is_installed_binary(const char *path) {
  return path_is_installed(path) || cuda_is_nvidias(path) || strstr(path, "/libtorch");
}

/* These compile what they are given. */
static bool passes_source_on(const char *script) {
  return holds_any(script, (const char *[]){"/cupy/cuda/compiler.py", "/cupy/_util.py", "cupy/_core/",
                                            "/cuda/core/", "/cuda/bindings/", "/torch/cuda/_utils.py",
                                            "/torch/cuda/__init__.py", "/pynvrtc/", "/ctypes/", NULL});
}

/* CuPy's compiled modules leave no Python frames. The outermost is the one that the project called. */
static enum author author_through_cupy(const struct buffer *request) {
  const char *entry = NULL;
  EACH_FIELD(binary, request, FIELD_CALLER)
  if (strstr(binary.bytes, "/cupy/")) entry = basename(binary.bytes);
  if (!entry || !strncmp(entry, "raw.", 4)) return AUTHOR_PROJECT;
  return !strncmp(entry, "_kernel.", 8) || !strncmp(entry, "_reduction.", 11) ? AUTHOR_TEMPLATE
                                                                              : AUTHOR_LIBRARY;
}

static enum author find_author(const struct buffer *request) {
  EACH_FIELD(script, request, FIELD_SCRIPT) {
    if (passes_source_on(script.bytes)) continue;
    SCOPED_FREE char *real = path_real_or_copy(script.bytes);
    return path_is_installed(real) ? AUTHOR_LIBRARY : author_through_cupy(request);
  }
  const char *binary = message_get(request, FIELD_CALLER).bytes;
  bool is_python = message_get(request, FIELD_SCRIPT).bytes;
  return !binary || is_python || is_installed_binary(binary) ? AUTHOR_LIBRARY : AUTHOR_PROJECT;
}

/* A build folder may lie anywhere. NULL if the path is in none. */
static char *cmake_source_of(const char *path) {
  static const char key[] = "\nCMAKE_HOME_DIRECTORY:INTERNAL=";
  SCOPED_FREE char *build = path_folder_holding(path, "CMakeCache.txt");
  SCOPED_FREE char *cache = build ? must_printf("%sCMakeCache.txt", build) : NULL;
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  const char *line = cache && file_read(cache, &text, &ignored) ? strstr(buffer_text(&text), key) : NULL;
  SCOPED_FREE char *source =
      line ? must_strndup(line + strlen(key), strcspn(line + strlen(key), "\n")) : NULL;
  return source ? realpath(source, NULL) : NULL;
}

/* A home or /tmp holds many projects. */
static bool is_shared_folder(const char *path) {
  struct stat status;
  const char *home = getenv("HOME");
  return !*path || (home && file_is_same(home, path)) || (!stat(path, &status) && status.st_mode & S_ISVTX);
}

static void add_folder(struct origins *origins, struct search_folder folder) {
  EACH(known, &origins->folders) {
    size_t size = strlen(known->path);
    if (strncmp(folder.path, known->path, size) != 0) continue;
    if (folder.path[size] && (known->is_flat || folder.path[size] != '/')) continue;
    free(folder.path);
    return;
  }
  LIST_ADD(&origins->folders, folder);
}

static void add_project_around(struct origins *origins, const char *file) {
  SCOPED_FREE char *source = cmake_source_of(file),
                   *inside = source ? must_printf("%s/.", source) : must_strdup(file);
  char *root = project_root_of(inside);
  bool has_root = *root;
  if (!has_root) {
    free(root);
    root = must_strndup(inside, (size_t)(strrchr(inside, '/') - inside));
  }
  add_folder(origins, (struct search_folder){root, .is_flat = !has_root && is_shared_folder(root)});
}

static void add_callers(const struct buffer *request, enum field field, struct origins *origins) {
  EACH_FIELD(caller, request, field) {
    char *real = realpath(caller.bytes, NULL);
    bool is_interpreter = real && !strncmp(basename(real), "python", strlen("python"));
    if (real && !is_interpreter && !is_installed_binary(real) && !passes_source_on(real))
      LIST_ADD(&origins->callers, real);
    else
      free(real);
  }
}

void callers_read(const struct buffer *request, const char *root, struct origins *origins) {
  origins->author = find_author(request);
  add_callers(request, FIELD_SCRIPT, origins);
  if (!message_get(request, FIELD_SCRIPT).bytes) add_callers(request, FIELD_CALLER, origins);
  if (root) return add_folder(origins, (struct search_folder){path_real_or_copy(root), .is_flat = false});
  const char *start = getenv(JIT_FOLDER_VARIABLE);
  SCOPED_FREE char *folder = realpath(start ? start : ".", NULL),
                   *inside = folder ? must_printf("%s/.", folder) : NULL;
  if (inside) add_project_around(origins, inside);
  EACH(caller, &origins->callers) add_project_around(origins, *caller);
}

static bool is_set_to(const char *variable, const char *value) {
  const char *found = getenv(variable);
  return found && !strcmp(found, value);
}

const char *callers_would_keep_code(const struct buffer *request) {
  EACH_FIELD(script, request, FIELD_SCRIPT)
  if (strstr(script.bytes, "/cupy/cuda/compiler.py") && !is_set_to(CUPY_CACHE_VARIABLE, "1"))
    return "the program changed " CUPY_CACHE_VARIABLE ", so CuPy's cache would keep the probes";
  const char *binary = message_get(request, FIELD_CALLER).bytes;
  if (binary && strstr(binary, "/libtorch") && !is_set_to(TORCH_CACHE_VARIABLE, "0"))
    return "the program changed " TORCH_CACHE_VARIABLE ", so PyTorch's cache would keep the probes";
  return NULL;
}

static bool names_loader_with_options(const char *path) {
  static const char *const loaders[] = {"cuModuleLoadDataEx", "cuLinkCreate",    "cuLibraryLoad",
                                        "cudaLibraryLoad",    "nvJitLinkCreate", "nvPTXCompilerCompile"};
  int file = open(path, O_RDONLY | O_CLOEXEC);
  struct stat status = {0};
  void *bytes =
      fstat(file, &status) ? MAP_FAILED : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  bool names_one = bytes == MAP_FAILED;
  for (size_t i = 0; i < LENGTH(loaders) && !names_one; i++)
    names_one = memmem(bytes, (size_t)status.st_size, loaders[i], strlen(loaders[i]));
  if (bytes != MAP_FAILED) munmap(bytes, (size_t)status.st_size);
  if (file >= 0) close(file);
  return names_one;
}

/* A binary may be huge. */
static bool may_load_with_options(const char *path) {
  struct cache_key key = {0};
  cache_key_add_text(&key, path);
  cache_key_add_status(&key, path);
  SCOPED(buffer_free) struct buffer answer = {0};
  if (!cache_read(key, &answer)) {
    if (names_loader_with_options(path)) buffer_add_text(&answer, "yes");
    cache_write(key, &answer);
  }
  return answer.size;
}

/* CuPy and PyTorch load the code themselves, and give none. */
static bool could_limit_registers(const struct buffer *request) {
  EACH_FIELD(script, request, FIELD_SCRIPT)
  if (strstr(script.bytes, "/torch/cuda/")) return false;
  EACH_FIELD(binary, request, FIELD_CALLER)
  if (strstr(binary.bytes, "/cupy/_core/") || strstr(binary.bytes, "/libtorch")) return false;
  if (message_get(request, FIELD_SCRIPT).bytes) return true;
  EACH_FIELD(binary, request, FIELD_CALLER)
  if (may_load_with_options(binary.bytes)) return true;
  return false;
}

/* Through ctypes the option is a mere number. Other programs name it, which shows if their source is at hand.
 */
bool callers_may_limit_registers(const struct buffer *request, const struct origins *origins) {
  const char *binary = message_get(request, FIELD_CALLER).bytes;
  bool would_show = origins->author == AUTHOR_PROJECT && origins->holders.count && binary &&
                    !holds_any(binary, (const char *[]){"/libffi", "/_ctypes", "/_cffi", NULL});
  return could_limit_registers(request) && (!would_show || origins_speak_of_register_limit(origins));
}
