/* The program's own arrays on the device, which cannot report for themselves. Kernels of ours go before and
 * after each launch, in its stream, and log the elements that changed: for the launch if it was the arrays'
 * only user, and else for its test. An array with :isolate is cleared for such a launch, and gets its old
 * bits back after it, or as soon as a second user comes. No other is ever written to. Call these without the
 * lock. */
#pragma once

#include "collector/gpu/contexts.h"
#include "device/marks.h"

/* Those of one module. It lasts as long as the process. */
struct user_arrays;

/* From a module's arrays; NULL if it has none. The context must be entered. */
struct user_arrays *user_arrays_of(struct context *context, const placed_ranges *placed);

/* Needs the lock. `may_stay` says that it may be another module that goes. */
void user_arrays_unload(struct user_arrays *arrays, bool may_stay);
void user_arrays_note_in_graph(struct user_arrays *arrays);

/* Each of these starts uses that device_arrays_leave ends, in the same thread. The first says whether the
 * launch will be followed by a mark of its end. */
bool device_arrays_enter_launch(struct user_arrays *arrays, const struct context *context, CUstream stream,
                                uint32_t correlation);
void device_arrays_enter_graph(const struct context *context, CUstream stream);
void device_arrays_enter_copy(CUcontext handle, CUstream stream, CUdeviceptr address, size_t size,
                              bool writes);

/* `waits` says that the call was one that returns only when its work is done. */
void device_arrays_leave(bool waits);

/* This thread has waited for a stream, given by its stream_identity, or with 0 for the whole context. */
void device_arrays_after_wait(CUcontext handle, uint64_t stream, CUresult result);

void device_arrays_finish(void); /* needs the lock */
