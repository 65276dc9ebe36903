/* What only the program's own process can tell of a compile: which NVRTC, for which GPUs, and who asks. */
#pragma once

#include "nvrtc/api.h"

void surroundings_add(const struct nvrtc *nvrtc, struct buffer *request);
