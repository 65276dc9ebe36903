/* Finds NVIDIA's driver, CUPTI and NVRTC at run time, so that nothing of ours links to them.
 * The handles are dlopen's, and stay open. */
#pragma once

#include <limits.h>

#include "common/error.h"

#define CUDA_DRIVER_NAME "libcuda.so.1"
#define CUPTI_NAME "libcupti.so"

struct cuda_library {
  void *handle;
  char path[PATH_MAX];
  const char *origin; /* where it was found, like "the toolkit" */
  bool was_loaded;    /* by the program */
};

bool cuda_open_driver(struct cuda_library *driver, struct error *error);

/* Seeks CUPTI in this order: already loaded, CUCOV_CUPTI (a file or a folder), the `lib` folder of this
 * installation, the toolkit, pip's `nvidia/` folders. In Python, pip's come before the installation's,
 * since a package may load that copy later. A CUCOV_CUPTI that does not load is an error.
 * `driver_version` is cuDriverGetVersion's, or 0 if unknown; a CUPTI too new for it is passed over. */
bool cuda_open_cupti(int driver_version, struct cuda_library *cupti, struct error *error);

/* The copy that a program would load, or that of pip's packages. */
bool cuda_open_nvrtc(bool is_pips, struct cuda_library *nvrtc);

/* Whether it is one of NVIDIA's libraries that have kernels of their own, or compile them. */
bool cuda_is_nvidias(const char *path);
