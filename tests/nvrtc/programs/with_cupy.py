# launches: neg pos mixed none big small up down squares linked
import cupy as cp
import numpy as np

classify = cp.RawKernel(
    r"""
__device__ int sign(float x) {                                        //@ neg pos mixed
  if (x < 0)                                                          //@ neg:T pos:F mixed:TF
    return -1;                                                        //@ neg mixed
  return 1;                                                           //@ pos mixed
}
int unused(int x) {                                                   //@
  return x + 1;                                                       //@
}
extern "C" __global__ void classify(const float *x, int *y, int n) {  //@ neg pos mixed none
  int i = blockIdx.x * blockDim.x + threadIdx.x;                      //@ neg pos mixed none
  if (i >= n)                                                         //@ neg:F pos:F mixed:TF none:T
    return;                                                           //@ mixed none
  y[i] = sign(x[i]);                                                  //@ neg pos mixed
}
""",
    "classify",
)

LIMIT = 5
module = cp.RawModule(
    code=f"""
#include <cuda_fp16.h>
#include <cupy/complex.cuh>
#define WIDTH 4
template <class T, int W> __global__ void clamp(T *x) {{              //@ big small
  if (x[threadIdx.x] > T({LIMIT}))                                    //@ big:T small:F
    x[threadIdx.x] = T({LIMIT});                                      //@ big
  else
    x[threadIdx.x] += T(__half2float(__float2half(W)));               //@ small
}}
""",
    name_expressions=["clamp<float, WIDTH>", "clamp<int, 1>"],
)

relu = cp.ElementwiseKernel(
    "T x",
    "T y",
    """
if (x > 0) {                                                          //@ up:T down:F
  y = x;                                                              //@ up
} else {
  y = 0;                                                              //@ down
}
""",
    "relu",
)

square = cp.ElementwiseKernel("T x", "T y", "y = x * x", "square")  # //@ squares

linked = cp.RawKernel(
    r"""
extern "C" __global__ void linked(int *y) {                           //@ linked
  if (y[0] == 7)                                                      //@ linked:F
    y[1] = 1;                                                         //@
}
""",
    "linked",
    options=("-rdc=true",),
)

y = cp.zeros(32, "i")
for x, n in ([-1] * 32, 32), ([1] * 32, 32), ([-1, 1] * 16, 8), ([0] * 32, 0):
    classify((1,), (32,), (cp.array(x, "f"), y, np.int32(n)))
a, b = cp.array([9] * 32, "f"), cp.array([1] * 32, "i")
module.get_function("clamp<float, WIDTH>")((1,), (32,), (a,))
module.get_function("clamp<int, 1>")((1,), (32,), (b,))
print(y[:10], a[0], b[0], relu(cp.array([3.0])), relu(cp.array([-3], "i")), square(a)[0])
print((cp.arange(9) * 2 + 1).sum(), cp.eye(3, dtype="i") @ cp.eye(3, dtype="i"))
linked((1,), (1,), (y,))
cp.cuda.Device().synchronize()
