// The places and arguments that CUCOV_HIT must take.
#include "show.h"

CUCOV_NAME(3, "both");
namespace inner {
CUCOV_NAME_DEVICE(4, "device");
}

enum class Probe { nine = 9 };

struct Counter {
  int base;
  __host__ __device__ void hit() const { CUCOV_HIT(base + 1); }
};

template <int a, int b>
struct Sum {
  enum { value = a + b };
};

template <int n>
__host__ __device__ int spellings(int x) {
  CUCOV_HIT(n);
  CUCOV_HIT(x++);
  const int &reference = x;
  CUCOV_HIT(reference);
  CUCOV_HIT(Probe::nine);
  CUCOV_HIT(Sum<5, 6>::value);
  if (x > 100)
    CUCOV_HIT(100);
  else
    CUCOV_HIT(4095);
  Counter{15}.hit();
  return CUCOV_HIT(3), x;
}

#if __cplusplus >= 201402L
__host__ __device__ constexpr int folded(int x) {
  return CUCOV_HIT(20), x;
}
static_assert(folded(2) == 2, "a probe leaves a function constexpr");
#endif

__global__ void __launch_bounds__(1024, 1) kernel(int *x) {
  *x = spellings<5>(*x);
}

int main(int argc, char **) {
  printf("result: %d\n", spellings<5>(argc));
  show("host", CUCOV_HOST);
}
