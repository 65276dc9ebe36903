#include "check.h"
#include "stack.h"

// Thread 0 makes a stack on the device's heap, and publishes it before the barrier.
template <typename T>
__global__ void add_up(T item, int capacity) {
  __shared__ Stack<T> *stack;
  if (threadIdx.x == 0) {
    stack = static_cast<Stack<T> *>(malloc(sizeof(Stack<T>)));
    if (!stack || !stack->reserve(capacity)) {
      __trap();
    }
  }
  __syncthreads();
  stack->push(item);
  __syncthreads();
  if (threadIdx.x == 0) {
    printf("sum: %g\n", static_cast<double>(stack->sum()));
    stack->release();
    free(stack);
  }
}

int main() {
  require_gpu();
  add_up<<<1, 32>>>(2, 32);
  check(cudaDeviceSynchronize());
  add_up<<<1, 32>>>(0.5f, 8);  // only this instance overflows
  check(cudaDeviceSynchronize());
}
