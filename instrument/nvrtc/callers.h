/* What the stack of a call to NVRTC tells: whose program it is, and where that project lies. */
#pragma once

#include "instrument/strings/origins.h"

/* Of the system, the toolkit or a package manager. The path is real. */
bool path_is_installed(const char *path);

/* In a Python package other than those that bring CUDA's own headers. */
bool path_may_be_installed_project(const char *path);

/* Sets the origins' `author`, `callers` and `folders`. `root` is that of the settings, or NULL. */
void callers_read(const struct buffer *request, const char *root, struct origins *origins);

/* Whether the program might give the driver or a linker a limit on registers along with the PTX. */
bool callers_may_limit_registers(const struct buffer *request, const struct origins *origins);

/* Why a library would store the code on disk, where a plain run would find it; or NULL. */
const char *callers_would_keep_code(const struct buffer *request);
