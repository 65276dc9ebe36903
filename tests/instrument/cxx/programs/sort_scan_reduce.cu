#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

int main() {
  const int n = 1000;
  thrust::device_vector<int> values(n);
  thrust::sequence(values.begin(), values.end(), n, -1);
  thrust::sort(values.begin(), values.end());
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  // The sum of the first n triangular numbers.
  return thrust::reduce(values.begin(), values.end()) != n * (n + 1) * (n + 2) / 6;
}
