// A line of a template counts once, and any instance covers it.
#pragma once

template <typename T>
class Stack {
 public:
  __device__ bool reserve(int count) {
    items = static_cast<T *>(malloc(count * sizeof(T)));
    capacity = count;
    size = 0;
    return items != nullptr;
  }

  __device__ void push(T item) {
    int slot = atomicAdd(&size, 1);
    if (slot >= capacity) {
      atomicSub(&size, 1);
      return;
    }
    items[slot] = item;
  }

  __device__ T pop() {
    size--;
    return items[size];
  }

  __device__ T sum() const {
    T total = 0;
    for (int i = 0; i < size; i++) total += items[i];
    return total;
  }

  __device__ void release() { free(items); }

 private:
  T *items;
  int capacity, size;
};
