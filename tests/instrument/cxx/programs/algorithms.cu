// Thrust's and CUB's algorithms, each checked against the standard library's.
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/inner_product.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <algorithm>
#include <cstdio>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <numeric>
#include <random>
#include <vector>

using Host = std::vector<int>;
using Device = thrust::device_vector<int>;

static int failures;

static void check(const char *name, bool right) {
  printf("%s %s\n", name, right ? "right" : "WRONG");
  failures += !right;
}

static bool same(const Device &found, const Host &expected) {
  Host copy(expected.size());
  thrust::copy_n(found.begin(), copy.size(), copy.begin());
  return copy == expected;
}

static int *raw(Device &vector) { return thrust::raw_pointer_cast(vector.data()); }

// CUB's functions are called twice, at first to ask how much room they need.
template <class Call>
static void with_room(Call call) {
  size_t size = 0;
  call(nullptr, size);
  Device room(size / sizeof(int) + 1);
  call(raw(room), size);
}

struct IsOdd {
  __host__ __device__ bool operator()(int x) const { return x % 2; }
};
struct Tripled {
  __host__ __device__ int operator()(int x) const { return 3 * x; }
};
struct ByLastDigit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

static void unsorted(const Host &input) {
  const Device in = input;
  Device out = in;
  Host want(input.size());
  auto first = input.begin(), last = input.end();
  check("reduce", thrust::reduce(in.begin(), in.end()) == std::accumulate(first, last, 0));
  check("count_if", thrust::count_if(in.begin(), in.end(), IsOdd()) == std::count_if(first, last, IsOdd()));
  check("max_element",
        thrust::max_element(in.begin(), in.end()) - in.begin() == std::max_element(first, last) - first);
  check("inner_product",
        thrust::inner_product(in.begin(), in.end(), in.begin(), 0) == std::inner_product(first, last, first, 0));
  thrust::transform(in.begin(), in.end(), out.begin(), Tripled());
  std::transform(first, last, want.begin(), Tripled());
  check("transform", same(out, want));
  thrust::inclusive_scan(in.begin(), in.end(), out.begin());
  std::partial_sum(first, last, want.begin());
  check("inclusive_scan", same(out, want));
  thrust::adjacent_difference(in.begin(), in.end(), out.begin());
  std::adjacent_difference(first, last, want.begin());
  check("adjacent_difference", same(out, want));
  thrust::reverse_copy(in.begin(), in.end(), out.begin());
  check("reverse_copy", same(out, Host(input.rbegin(), input.rend())));
  out = in, want = input;
  thrust::stable_sort(out.begin(), out.end(), ByLastDigit());
  std::stable_sort(want.begin(), want.end(), ByLastDigit());
  check("stable_sort", same(out, want));
  thrust::copy_if(in.begin(), in.end(), out.begin(), IsOdd());
  want.erase(std::copy_if(first, last, want.begin(), IsOdd()), want.end());
  check("copy_if", same(out, want));
}

static void sorted(Host input, int limit) {
  Device in = input, out(2 * input.size()), counts(limit), runs(1);
  int size = int(input.size());
  thrust::sort(in.begin(), in.end());
  std::sort(input.begin(), input.end());
  check("sort", same(in, input));
  auto first = input.begin(), last = input.end();
  check("lower_bound", thrust::lower_bound(in.begin(), in.end(), 50) - in.begin() ==
                           std::lower_bound(first, last, 50) - first);
  Host want(2 * size);
  thrust::merge(in.begin(), in.end(), in.begin(), in.end(), out.begin());
  std::merge(first, last, first, last, want.begin());
  check("merge", same(out, want));
  thrust::unique_copy(in.begin(), in.end(), out.begin());
  want.erase(std::unique_copy(first, last, want.begin()), want.end());
  check("unique_copy", same(out, want));

  Host bins(limit);
  for (int value : input) bins[value]++;
  with_room([&](void *room, size_t &bytes) {
    cub::DeviceHistogram::HistogramEven(room, bytes, raw(in), raw(counts), limit + 1, 0, limit, size);
  });
  check("DeviceHistogram", same(counts, bins));
  counts.assign(limit, 0);
  with_room([&](void *room, size_t &bytes) {
    cub::DeviceRunLengthEncode::Encode(room, bytes, raw(in), raw(out), raw(counts), raw(runs), size);
  });
  check("DeviceRunLengthEncode", same(counts, bins) && runs[0] == limit);
  with_room([&](void *room, size_t &bytes) { cub::DeviceReduce::Max(room, bytes, raw(in), raw(out), size); });
  check("DeviceReduce", out[0] == input.back());
}

int main() {
  const int limit = 100;
  std::mt19937 random(1);
  Host input(100003);
  for (int &value : input) value = int(random() % limit);
  unsorted(input);
  sorted(input, limit);
  return failures;
}
