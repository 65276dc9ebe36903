#include "common/system/cuda_libraries.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 14 };

struct search {
  struct cuda_library *found;
  int newest_major;
  const char *name;
};

static bool try_file(struct cuda_library *library, const char *path) {
  library->handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library->handle) return false;
  struct link_map *map = NULL;
  dlinfo(library->handle, RTLD_DI_LINKMAP, &map);
  snprintf(library->path, sizeof library->path, "%.*s", PATH_MAX - 1, map ? map->l_name : path);
  return true;
}

bool cuda_open_driver(struct cuda_library *driver, struct error *error) {
  driver->origin = "the library path";
  return try_file(driver, CUDA_DRIVER_NAME) ||
         failure(error, "no NVIDIA driver is installed (%s); get one from https://www.nvidia.com/drivers",
                 dlerror());
}

/* The loader gives a library that was opened by its bare name to everyone who asks for that name. */
static bool try_by_path(struct cuda_library *library, const char *name) {
  if (!try_file(library, name)) return false;
  if (strchr(name, '/')) return true;
  char path[PATH_MAX];
  memcpy(path, library->path, sizeof path);
  dlclose(library->handle);
  return try_file(library, path);
}

/* An empty `folder` leaves the search to the dynamic linker. */
static bool try_folder(const struct search *search, const char *folder) {
  char path[PATH_MAX + 32];
  for (int major = search->newest_major; major >= OLDEST_MAJOR; major--) {
    snprintf(path, sizeof path, "%s%s%s.%d", folder, *folder ? "/" : "", search->name, major);
    if (try_by_path(search->found, path)) return true;
  }
  return false;
}

/* Tries the folders that match `pattern` below `base`. */
static bool try_below(const struct search *search, const char *base, const char *pattern) {
  char full[PATH_MAX];
  glob_t folders;
  if (!base || !*base || snprintf(full, sizeof full, "%s/%s", base, pattern) >= (int)sizeof full)
    return false;
  bool found = false;
  if (!glob(full, GLOB_BRACE | GLOB_ONLYDIR, NULL, &folders))
    for (size_t i = 0; i < folders.gl_pathc && !found; i++) found = try_folder(search, folders.gl_pathv[i]);
  globfree(&folders);
  return found;
}

/* Turns P/bin/program or P/lib/library into P. */
static const char *prefix_of(char *path) {
  for (int level = 0; level < 2; level++) {
    char *slash = strrchr(path, '/');
    if (!slash) return NULL;
    *slash = '\0';
  }
  return path;
}

static bool find_program(const char *name, char path[PATH_MAX]) {
  for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
    int length = (int)strcspn(at, ":");
    if (snprintf(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX && !access(path, X_OK)) return true;
    at += length;
  }
  return false;
}

static int copy_if_cupti(struct dl_phdr_info *object, size_t size, void *path) {
  (void)size;
  const char *slash = strrchr(object->dlpi_name, '/');
  if (strncmp(slash ? slash + 1 : object->dlpi_name, CUPTI_NAME, strlen(CUPTI_NAME))) return 0;
  snprintf(path, PATH_MAX, "%s", object->dlpi_name);
  return 1;
}

static bool try_loaded(const struct search *search) {
  char path[PATH_MAX];
  search->found->origin = "already loaded";
  return search->found->was_loaded = dl_iterate_phdr(copy_if_cupti, path) && try_file(search->found, path);
}

static bool try_named(const struct search *search, const char *path, struct error *error) {
  struct stat status;
  search->found->origin = "CUCOV_CUPTI";
  bool is_folder = !stat(path, &status) && S_ISDIR(status.st_mode);
  if (is_folder ? try_folder(search, path) : try_by_path(search->found, path)) return true;
  return failure(error, "CUCOV_CUPTI=%s does not load (%s); set it to " CUPTI_NAME " or its folder", path,
                 dlerror());
}

static bool try_installation(const struct search *search) {
  static const char here = 0;
  char path[PATH_MAX];
  Dl_info info;
  struct link_map *map = NULL;
  search->found->origin = "cucov's lib folder";
  bool in_library = dladdr1(&here, &info, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name;
  if (!realpath(in_library ? map->l_name : "/proc/self/exe", path) || !prefix_of(path)) return false;
  char folder[PATH_MAX + 8];
  snprintf(folder, sizeof folder, "%s/lib", path);
  return try_folder(search, folder);
}

static bool try_toolkit(const struct search *search) {
  static const char folders[] = "{lib64,lib,extras/CUPTI/lib64,targets/*/lib}";
  char nvcc[PATH_MAX], real[PATH_MAX];
  search->found->origin = "the toolkit";
  return try_below(search, getenv("CUDA_HOME"), folders) || try_below(search, getenv("CUDA_PATH"), folders) ||
         (find_program("nvcc", nvcc) && realpath(nvcc, real) &&
          try_below(search, prefix_of(real), folders)) ||
         try_folder(search, "") || try_below(search, "/usr/local/{cuda,cuda-*}", folders) ||
         try_below(search, "/opt/cuda", folders);
}

static bool is_python(void) {
  char path[PATH_MAX];
  return realpath("/proc/self/exe", path) && !strncmp(basename(path), "python", strlen("python"));
}

/* A virtual environment's python is a link, so only the name by which it or its script was started tells. */
static const char *started_prefix(char path[PATH_MAX]) {
  const char *started = (const char *)getauxval(AT_EXECFN);
  return started && snprintf(path, PATH_MAX, "%s%s", *started == '/' ? "" : "./", started) < PATH_MAX
             ? prefix_of(path)
             : NULL;
}

static bool try_pip(const struct search *search) {
  static const char folders[] = "lib{,64}/python3*/{site,dist}-packages/nvidia/*/lib";
  char python[PATH_MAX];
  search->found->origin = "pip's nvidia folder";
  return try_below(search, started_prefix(python), folders) ||
         try_below(search, getenv("VIRTUAL_ENV"), folders) ||
         try_below(search, getenv("CONDA_PREFIX"), folders) ||
         (find_program("python3", python) && try_below(search, prefix_of(python), folders)) ||
         try_below(search, getenv("HOME"), ".local/lib/python3*/site-packages/nvidia/*/lib") ||
         try_below(search, "/usr{/local,}", folders);
}

bool cuda_open_cupti(int driver_version, struct cuda_library *cupti, struct error *error) {
  struct search search = {cupti, driver_version ? driver_version / 1000 : NEWEST_MAJOR, CUPTI_NAME};
  const char *named = getenv("CUCOV_CUPTI");
  if (try_loaded(&search)) return true;
  if (named && *named) return try_named(&search, named, error);
  return (is_python() && try_pip(&search)) || try_installation(&search) || try_toolkit(&search) ||
         try_pip(&search) ||
         failure(error,
                 "found no CUPTI for CUDA %d to %d; install the CUDA toolkit or pip's nvidia-cuda-cupti, "
                 "or set CUCOV_CUPTI to the path of " CUPTI_NAME,
                 OLDEST_MAJOR, search.newest_major);
}

bool cuda_open_nvrtc(bool is_pips, struct cuda_library *nvrtc) {
  struct search search = {nvrtc, NEWEST_MAJOR, "libnvrtc.so"};
  nvrtc->origin = "the library path";
  return is_pips ? try_pip(&search) : try_folder(&search, "") || try_toolkit(&search);
}

bool cuda_is_nvidias(const char *path) {
  static const char *const starts[] = {"libcublas",   "libcudnn",     "libcufft",   "libcusparse",
                                       "libcusolver", "libcutensor",  "libcccl",    "libnccl",
                                       "libnvinfer",  "libnvJitLink", "libnvidia-", "libnvoptix"};
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
    if (!strncmp(basename(path), starts[i], strlen(starts[i]))) return true;
  return false;
}
