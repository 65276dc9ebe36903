// The host sets a flag that a kernel in another file reads. It takes two runs to cover the kernel.
#pragma once

extern __device__ bool debugging;

__global__ void scale(int value);
