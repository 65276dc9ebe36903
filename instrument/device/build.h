/* Takes a unit's device code to PTX whose probes are lowered and fit, compiling as often as that needs. The
 * compiler is cicc or NVRTC. */
#pragma once

#include "instrument/fit/fit.h"
#include "instrument/unit/unit.h"

#define CAUSE_LTO "its device code is compiled for link-time optimisation"
#define CAUSE_OPTIX "its device code is compiled for OptiX"

struct device_build;

struct device_compiler {
  /* Sets `outcome` with unit_compile, and then `output`. False if it failed. */
  bool (*compile)(struct device_build *build, const char *spelling);
  /* These get the plain build's PTX into `baseline`. The first may be NULL. */
  void (*start_baseline)(struct device_build *build);
  bool (*finish_baseline)(struct device_build *build);
};

/* The caller sets what comes before `outcome`, but `targets` may wait for finish_baseline. */
struct device_build {
  struct device_compiler compiler;
  void *context;
  struct unit unit;
  struct targets targets;
  struct outcome outcome;
  struct buffer output;
  struct ptx ptx;
  struct lowering lowering;
  struct baseline baseline;
  struct fit fit;
  bool is_read, is_lowered;
  bool raises_loop_limits;
  struct error why_not;
};

/* False if the compiler failed. Where probes cannot be had, the unit is refused or functions are left out. */
bool device_build_run(struct device_build *build);

/* As unit_write_notes. */
bool device_build_notes(const struct device_build *build, const char *arch, struct buffer *notes,
                        uint64_t *id);

/* Frees what the latest compile led to. */
void device_build_discard(struct device_build *build);

void device_build_free(struct device_build *build);
