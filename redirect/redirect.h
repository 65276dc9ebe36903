/* Gets in front of a shared library's functions. Its symbol table is pointed at stubs, so that every later
 * lookup leads to one: PLT, GOT, dlsym and dlvsym. At each call the stub asks a router where to go.
 *
 * audit.c does that as the loader maps a library, and collector/cupti/late_redirect.c to those that are
 * loaded already. Nothing in this folder uses libc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define AUDIT_LIBRARY_NAME "libcucov_audit.so"

/* Takes the calls of NVRTC. It lies beside the collector, and is used while the variable names a folder. */
#define NVRTC_HOOK_NAME "libcucov_nvrtc.so"
#define JIT_CACHE_VARIABLE "CUCOV_JIT_CACHE"
#define JIT_FOLDER_VARIABLE "CUCOV_JIT_FOLDER" /* where the run started */
#define CUPY_CACHE_VARIABLE "CUPY_CACHE_IN_MEMORY"
#define TORCH_CACHE_VARIABLE "USE_PYTORCH_KERNEL_CACHE"

/* What a library that takes redirected calls exports, as a `router`. */
#define ROUTER_NAME "cucov_route"

enum { REDIRECTION_COUNT = 1024 };

struct redirection;

/* The function that a router gives gets the caller's arguments, none of which may be floating-point. */
typedef void (*any_function)(void);
typedef any_function (*router)(struct redirection *called);

/* One function of one copy of a library. */
struct redirection {
  const char *name;  /* NULL if this one was never used */
  uintptr_t library; /* the base address of that copy */
  bool is_closed;    /* so it is free again. At exit the loader says so of libraries that are still called. */
  any_function original, stub;
  router route;
  _Atomic any_function destination; /* for the router to remember its answer in */
  const struct redirection *pool;   /* all REDIRECTION_COUNT of them */
};

#define EACH_REDIRECTION(each, first)                                                     \
  for (const struct redirection *each = (first); /* NOLINT(bugprone-macro-parentheses) */ \
       (each) < (first) + REDIRECTION_COUNT; (each)++)

/* The original of another function in the same copy, or NULL. */
any_function redirect_sibling(const struct redirection *one, const char *name);

struct loaded_object;

/* Redirects the function `only`, or with NULL all, unless that has been done or too few stubs are left. Gives
 * one of the new redirections, or NULL. These two must not run beside themselves or each other. */
const struct redirection *redirect_object(const struct loaded_object *object, const char *only, router route);
void redirect_forget(uintptr_t library);
