/* The program's own arrays on the device, which cannot report for themselves. Kernels of ours go before and
 * after each use, in its stream. For a launch that is their only user they clear the arrays, log what it set,
 * and put the old bits back. As soon as a second user comes, the old bits go back at once and only new ones
 * are logged, for no launch. Call these without the lock. */
#pragma once

#include "collector/contexts.h"
#include "collector/kernels.h"

/* Those of one module. It lasts as long as the process. */
struct own_arrays;

/* From a module's list of `struct placed_range`; NULL if it has none. The context must be entered. */
struct own_arrays *own_arrays_of(struct context *context, const struct buffer *placed);

void own_arrays_unload(struct own_arrays *arrays); /* needs the lock */
void own_arrays_note_in_graph(struct own_arrays *arrays);

/* Each of these starts uses that device_arrays_leave ends, in the same thread. */
void device_arrays_enter_launch(struct own_arrays *arrays, const struct context *context, CUstream stream,
                                uint32_t correlation);
void device_arrays_enter_graph(const struct context *context, CUstream stream);
void device_arrays_enter_copy(CUcontext handle, CUstream stream, CUdeviceptr address, size_t size);

/* `waits` says that the call was one that returns only when its work is done. */
void device_arrays_leave(bool waits);
