// Each case launches one kernel that fails. Lines of that case are marked: "ran" is reported, and "held" ran
// in a thread or a caller that could not report. The rest did not run, but might have. "always" is in every
// case.
#include <signal.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstring>
#include <cuda/std/optional>

// case address
__global__ void address(int *out, int *bad) {  // held
  out[0] = 7;                                  // held
  if (out[0] == 7) {                           // held
    *bad = 1;                                  // held
  }
}

// case asserts
__global__ void asserts(int *out, int *bad) {  // ran
  out[0] = 7;                                  // ran
  assert(out[0] == 7);                         // ran
  out[1] = 1;                                  // ran
  assert(bad != nullptr);                      // ran
  out[2] = 1;
}

// case traps
__global__ void traps(int *out, int *bad) {  // ran
  out[0] = 7;                                // ran
  if (!bad) {                                // ran
    out[1] = 1;                              // ran
    __trap();                                // ran
    out[2] = 1;
  }
  out[3] = 1;
}

// case guarded_trap
__global__ void guarded_trap(int *out, int *bad) {                                          // ran
  out[0] = 7;                                                                               // ran
  asm volatile("{ .reg .pred %%p; setp.ne.u64 %%p, %0, 0; @%%p trap; }" ::"l"(bad));        // ran
  out[1] = 1;                                                                               // ran
  asm volatile("{ .reg .pred p; setp.ne.u64 p, %0, 0; @p bra OK; trap; OK: }" ::"l"(bad));  // ran
  out[2] = 1;
}

// case breaks
__global__ void breaks(int *out, int *bad) {  // ran
  out[0] = 7;                                 // ran
  if (!bad) __brkpt();                        // ran
  out[1] = 1;
}

// case terminates
__global__ void terminates(int *out, int *bad) {  // ran
  out[0] = 7;                                     // ran
  if (!bad) cuda::std::terminate();               // ran
  out[1] = 1;
}

// case inlined
struct Checked {
  int *data;
  __device__ int &operator[](int i) const {  // ran
    assert(i < 3);                           // ran
    return data[i];                          // ran
  }
};

__global__ void inlined(int *out, int *) {  // ran
  Checked checked{out};                     // ran
  checked[0] = 7;                           // ran
  checked[out[0]] = 1;                      // ran
  checked[2] = 1;
}

// case destructor
struct Last {
  int *out;
  __device__ ~Last() {  // ran
    assert(*out != 7);  // ran
  }
};

__global__ void destructor(int *out, int *) {  // ran
  out[0] = 7;                                  // ran
  if (Last{out}.out[0]) {                      // ran
    out[1] = 1;
  }
}

// case expression
__device__ int need(int *p) {  // ran
  assert(p);                   // ran
  return 1;
}

__global__ void expression(int *out, int *bad) {  // ran
  out[0] = 7;                                     // ran
  out[1] = need(bad) ? ({                         // ran
    out[2] = 1;
    3;
  })
                     : 0;
  out[3] = 1;
}

// case loops
__global__ void loops(int *out, int *bad) {  // ran
  for (int i = 0; i < 100; i++) {            // ran
    if (i == 2)                              // ran
      out[0] = 7;                            // ran
    if (i == 9)                              // ran
      out[1] = 1;
    assert(bad || i < 5);  // ran
    out[2] = i;            // ran
  }
  out[3] = 1;
}

// case one_lane
__global__ void one_lane(int *out, int *bad) {     // ran
  int sum = 0;                                     // ran
  out[0] = 7;                                      // ran
  for (int i = 0; i < 1000; i++) {                 // ran
    assert(bad || i < 3 || threadIdx.x != 5);      // ran
    sum += __shfl_xor_sync(~0u, sum + out[1], 1);  // ran
    __syncthreads();                               // ran
  }
  out[2] = sum;
}

// case spinning_lanes
__global__ void spinning_lanes(int *out, int *bad) {  // ran
  out[0] = 7;                                         // ran
  for (int i = 0; !*(volatile int *)&out[1]; i++) {   // ran
    assert(bad || i < 3 || threadIdx.x != 5);         // ran
    assert(out[2] == 0);                              // ran
  }
  out[2] = 1;
}

// case callee
__device__ __noinline__ int check(int *bad) {  // ran
  assert(bad);                                 // ran
  return *bad;
}

__global__ void callee(int *out, int *bad) {  // held
  out[0] = 7;                                 // held
  out[1] = check(bad);                        // held
  out[2] = 1;
}

// case handler
__device__ __noinline__ void give_up(int *out) {  // ran
  if (threadIdx.x == 0)                           // ran
    out[1] = 1;                                   // ran
  __trap();                                       // ran
}

__global__ void handler(int *out, int *bad) {  // ran
  out[0] = 7;                                  // ran
  if (!bad) give_up(out);                      // ran
  out[2] = 1;
}

// case hangs
__global__ void hangs(int *out, int *) {                          // held
  out[0] = 7;                                                     // held
  __threadfence_system();                                         // held
  for (long long t = clock64(); clock64() - t < 8000000000LL;) {  // held
  }
  out[1] = 1;
}

// case none
__global__ void before(int *out) {  // always
  if (out[4])                       // always
    out[5] = 1;
}

__global__ void queued(int *out) {
  out[6] = 1;
}

// The arguments are the case, the number of blocks, and how the process ends: "exit", "abort" or "kill".
int main(int, char **argv) {
#define CASE(name) \
  { #name, name }
  const struct {
    const char *name;
    void (*kernel)(int *, int *);
  } cases[] = {CASE(address),    CASE(asserts),        CASE(traps),      CASE(guarded_trap), CASE(breaks),
               CASE(terminates), CASE(inlined),        CASE(destructor), CASE(expression),   CASE(loops),
               CASE(one_lane),   CASE(spinning_lanes), CASE(callee),     CASE(handler),      CASE(hangs)};
  int *out;
  cudaFuncAttributes attributes;
  cudaMallocHost(&out, 64);
  memset(out, 0, 64);
  for (auto each : cases) cudaFuncGetAttributes(&attributes, each.kernel);  // loading would wait for a launch
  cudaFuncGetAttributes(&attributes, queued);
  before<<<1, 1>>>(out);
  if (!strcmp(argv[1], "address")) cudaDeviceSynchronize();  // or nothing would tell which of the two faulted
  for (auto each : cases)
    if (!strcmp(each.name, argv[1])) each.kernel<<<atoi(argv[2]), 64>>>(out, nullptr);
  queued<<<1, 1>>>(out);
  if (strcmp(argv[1], "hangs"))
    printf("%s ", cudaGetErrorName(cudaDeviceSynchronize()));
  else
    sleep(1);
  printf("%d %d\n", out[0], out[6]);
  fflush(stdout);
  if (!strcmp(argv[3], "abort")) abort();
  if (!strcmp(argv[3], "kill")) kill(getpid(), SIGKILL);
}
