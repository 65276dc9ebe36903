/* How `cucov build` gets between a build and its compilers. The auditor enters each process of the build, and
 * one that is a compiler becomes cucov before any of its own code has run. So it does not matter how it was
 * found or started, and the build sees no other PATH or compiler than it would have. */
#pragma once

#include <stdbool.h>

#include "redirect/loaded_object.h"

/* The file that hears what was compiled. While there is none the auditor does nothing, so an empty value
 * turns it off, and a server that outlives the build is left alone. */
#define WATCH_LOG_VARIABLE "CUCOV_BUILD_LOG"
#define WATCH_PROGRAM_VARIABLE "CUCOV_BUILD_PROGRAM"

/* The argv[0] of cucov in a compiler's place. The compiler's file follows, and then its own argv. */
#define WATCH_STAND_IN "cucov-in-place-of"

/* By the name of its real file: nvcc, or GCC or Clang for Linux. */
bool watch_is_compiler(const char *path);

/* For the auditor. `file` is what was started. It returns unless this process is to be cucov. */
void watch_start(char **arguments, char **environment, const char *file);

/* Keeps the watch on in children that are given an environment of their own, as SCons does. */
void watch_children(const struct loaded_object *libc, const struct loaded_object *program);
