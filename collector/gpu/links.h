/* Points a module's arrays at the launch log. Any stream can be held back by the program, ours too if it
 * shares a hardware queue, so nothing here waits: the links go ahead of the launch that needs them, in its
 * own stream, until the device has confirmed them. Call these without the lock. */
#pragma once

#include "collector/gpu/contexts.h"

/* Those of one module. It lasts as long as the process. */
struct links;

/* From a module's arrays, in a context that has a channel. NULL without memory. */
struct links *links_create(const struct context *context, const placed_ranges *placed);

/* Nothing is written afterwards. It may be called with the lock. */
void links_unload(struct links *links);

/* `runner` is the context of the stream, which is not capturing. */
void links_before_launch(struct links *links, const struct context *runner, CUstream stream);

void links_note_in_graph(struct links *links);
bool links_are_in_graph(const struct links *links); /* may be called with the lock */
void links_before_replay(const struct context *runner, CUstream stream);
