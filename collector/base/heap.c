#include "collector/base/heap.h"

#include <malloc.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <unwind.h>

#include "common/list.h"

enum { MAX_FRAMES = 32 };

struct walk {
  unsigned frames;
  bool has_passed_signal, has_found;
};

static _Thread_local jmp_buf way_out;

/* The linker sends the unwinder here, which gives up in this way on a frame that it cannot read. */
_Noreturn void __wrap_abort(void);  /* NOLINT(bugprone-reserved-identifier) */
_Noreturn void __wrap_abort(void) { /* NOLINT(bugprone-reserved-identifier) */
  longjmp(way_out, 1);
}

static bool is_allocator(uintptr_t function) {
  const uintptr_t all[] = {(uintptr_t)malloc,     (uintptr_t)calloc,         (uintptr_t)realloc,
                           (uintptr_t)free,       (uintptr_t)posix_memalign, (uintptr_t)aligned_alloc,
                           (uintptr_t)malloc_trim};
  for (size_t i = 0; i < LENGTH(all); i++)
    if (function == all[i]) return true;
  return false;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *context) {
  struct walk *walk = context;
  int was_signalled = 0;
  _Unwind_GetIPInfo(frame, &was_signalled);
  walk->has_passed_signal |= was_signalled;
  walk->has_found = walk->has_passed_signal && is_allocator(_Unwind_GetRegionStart(frame));
  return walk->has_found || ++walk->frames == MAX_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* A handler runs with its signal blocked, so most callers need no look at the stack. */
bool heap_is_interrupted(void) {
  sigset_t blocked;
  sigemptyset(&blocked);
  if (pthread_sigmask(SIG_BLOCK, NULL, &blocked) || sigisemptyset(&blocked)) return false;
  if (setjmp(way_out)) return false;
  struct walk walk = {0};
  _Unwind_Backtrace(visit, &walk);
  return walk.has_found;
}
