// In each kernel one thread ends in leaver.cu, and the others return. Lines that some thread runs are marked.
#include <cstdio>
#include <initializer_list>

__device__ void leave(int how);
[[noreturn]] __device__ void never_back(int how);
extern __device__ void (*leave_pointer)(int);

// the kernel that faults
__global__ void direct(int *out, int how) {  // ran
  if (threadIdx.x == 5) {                    // ran
    out[8] = 1;                              // ran
    leave(how);                              // ran
    out[5] = 1;
  }
  atomicAdd(&out[0], 1);  // ran
}

__global__ void by_pointer(int *out, int how) {  // ran
  if (threadIdx.x == 37) {                       // ran
    out[8] = 2;                                  // ran
    leave_pointer(how);                          // ran
    out[5] = 1;
  }
  atomicAdd(&out[1], 1);  // ran
}

extern "C" __device__ __noinline__ int relay(int *out, int how) {  // ran
  if (how) {                                                       // ran
    out[8] = 3;                                                    // ran
    leave(how);                                                    // ran
    out[5] = 1;
  }
  return out[9];  // ran
}

__global__ void relayed(int *out, int how) {  // ran
  if (threadIdx.x == 0) {                     // ran
    out[8] = 4;                               // ran
    out[5] = relay(out, how);                 // ran
    out[5]++;
  }
  atomicAdd(&out[2], 1 + relay(out, 0));  // ran
}

__global__ void in_loop(int *out, int how) {  // ran
  for (int i = 0; i < 1000 + out[9]; i++) {   // ran
    bool ends = threadIdx.x == 9 && i == 50;  // ran
    if (ends)                                 // ran
      out[8] = 5;                             // ran
    leave(ends ? how : 0);                    // ran
    if (ends)                                 // ran
      out[5] = 1;
  }
  atomicAdd(&out[3], 1);  // ran
}

__global__ void no_return(int *out, int how) {  // ran
  if (threadIdx.x == 63) {                      // ran
    out[8] = 6;                                 // ran
    never_back(how);                            // ran
  }
  atomicAdd(&out[4], 1);  // ran
}

struct Leaves {
  __device__ Leaves();
};
struct Holder : Leaves {
  __device__ Holder(int *out) {  // unseen
    out[5] = 1;
  }
};

__global__ void constructs(int *out, int) {  // ran
  if (threadIdx.x == 1)                      // ran
    Holder holder(out);                      // ran
}

// The argument is "exit", "trap" or "assert".
int main(int, char **argv) {
  int *out, back[6] = {};
  cudaMalloc(&out, 64);
  cudaMemset(out, 0, 64);
  for (auto kernel : {direct, by_pointer, relayed, in_loop, no_return, constructs})
    kernel<<<1, 64>>>(out, *argv[1]);
  cudaMemcpy(back, out, sizeof back, cudaMemcpyDeviceToHost);
  printf("%d %d %d %d %d %d\n", back[0], back[1], back[2], back[3], back[4], back[5]);
}
