/* What happens around graphs. A node keeps its grid id, so a fence before each launch tells the replays
 * apart. Where the stream's queue has no room for one, the replay's bits count for the run alone. */
#pragma once

#include "collector/gpu/api_call.h"

/* `detail` is where, in the parameters, the pointer to the node's description lies. */
void before_kernel_node_v1(const struct api_call *call);
void before_kernel_node(const struct api_call *call);
void before_any_node(const struct api_call *call);

void before_conditional(const struct api_call *call);
void before_instantiate(const struct api_call *call);
void after_instantiate(const struct api_call *call);
void before_graph_upload(const struct api_call *call);
void before_graph_launch(const struct api_call *call);
void after_graph_launch(const struct api_call *call);
void before_graph_destroy(const struct api_call *call);
