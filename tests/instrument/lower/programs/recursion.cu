// Each way to recurse. The arguments are their depths, and it prints their results.
#include <cstdio>
#include <cstdlib>

__managed__ int next[4096], row[4096], result;

struct Link {
  __device__ virtual int follow(const Link *self, int depth) const = 0;
};

extern "C" {
__device__ __noinline__ int walk(const int *next, int at) {
  if (at == 0) return 1;
  int below = walk(next, next[at]);
  if (below & 1) return below * 3 + 1;
  return below / 2 + 5;
}

__device__ void sort(int *v, int low, int high) {
  if (low >= high) return;
  int mid = low;
  for (int i = low; i < high; i++)
    if (v[i] < v[high]) {
      int t = v[i];
      v[i] = v[mid];
      v[mid++] = t;
    }
  int t = v[mid];
  v[mid] = v[high];
  v[high] = t;
  sort(v, low, mid - 1);
  sort(v, mid + 1, high);
}

__device__ __noinline__ int pong(int at);
__device__ __noinline__ int ping(int at) {
  return at ? pong(at) * 3 ^ at : 1;
}
__device__ __noinline__ int pong(int at) {
  int below = ping(next[at]);
  return below > 1000 ? below / 7 : below + at;
}

__device__ int (*volatile pointer)(int, int);
__device__ int pointed(int at, int salt) {
  if (!at) return salt;
  return pointer(at - 1, salt + 1) * 5 ^ at;
}

__device__ __noinline__ int leaf(int x) {
  for (int i = 0; i < 3; i++) x += next[i + 1] & 1 ? x : 2;
  return x;
}
__device__ __noinline__ int descend(int at) {
  if (!at) return leaf(row[1]);
  return descend(at - 1) * 3 ^ at;
}

// The plain build makes a loop of it, unless it has -G.
__device__ bool all_linked(int count) {
  return count <= 0 || (next[count % 4096] < 4096 && all_linked(count - 1));
}

__device__ __noinline__ int apart(int x) {
  return x > 2 ? next[x] : -x;
}
}

struct Chain : Link {
  __device__ int follow(const Link *self, int depth) const override {
    if (!depth) return 1;
    return self->follow(self, depth - 1) * 3 ^ depth;
  }
};
__device__ const Link *volatile chain;

extern "C" {
__global__ void set_up() {
  pointer = pointed;
  chain = new Chain;
}
__global__ void run_walk(int depth) {
  result = walk(next, depth);
}
__global__ void run_sort(int depth) {
  sort(row, 0, depth);
  result = row[depth];
}
__global__ void run_ping(int depth) {
  result = ping(depth);
}
__global__ void run_pointed(int depth) {
  result = pointer(depth, 0);
}
__global__ void run_follow(int depth) {
  result = chain->follow(chain, depth);
}
__global__ void run_descend(int depth) {
  result = descend(depth);
}
__global__ void run_all_linked(int count) {
  result = all_linked(count);
}
__global__ void run_apart(int x) {
  result = apart(x);
}
}

int main(int argc, char **argv) {
  void (*kernels[])(int) = {run_walk,   run_sort,    run_ping,       run_pointed,
                            run_follow, run_descend, run_all_linked, run_apart};
  for (int i = 1; i < 4096; i++) next[i] = i - 1, row[i] = i;
  set_up<<<1, 1>>>();
  for (int i = 1; i < argc; i++) {
    kernels[i - 1]<<<1, 1>>>(atoi(argv[i]));
    if (cudaDeviceSynchronize()) return i;
    printf("%d\n", result);
  }
}
