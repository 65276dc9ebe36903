// A program of the usual kind: much of Thrust, with a few functions of its own inlined into Thrust's kernels.
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

#include <cstdio>

struct Scramble {
  __host__ __device__ int operator()(int x) const { return x % 2 ? x * 7919 % 1000 : x / 2; }
};

struct ByLastDigit {
  __host__ __device__ bool operator()(int a, int b) const {
    if (a % 10 != b % 10) return a % 10 < b % 10;
    return a < b;
  }
};

struct IsSmall {
  __host__ __device__ bool operator()(int x) const { return x < 500; }
};

int main() {
  thrust::device_vector<int> numbers(1 << 20), small(1 << 20);
  thrust::sequence(numbers.begin(), numbers.end());
  thrust::transform(numbers.begin(), numbers.end(), numbers.begin(), Scramble());
  thrust::sort(numbers.begin(), numbers.end(), ByLastDigit());
  auto end = thrust::copy_if(numbers.begin(), numbers.end(), small.begin(), IsSmall());
  thrust::inclusive_scan(small.begin(), end, small.begin());
  printf("%d\n", thrust::transform_reduce(small.begin(), end, Scramble(), 0, thrust::plus<int>()));
}
