# launches: low high jit
import torch

step = torch.cuda._compile_kernel(
    """
extern "C" __global__ void step(float *x) {  //@ low high
  if (x[threadIdx.x] > 1)                    //@ low:F high:T
    x[threadIdx.x] = 0;                      //@ high
  else
    x[threadIdx.x] += 2;                     //@ low
}
""",
    "step",
)
fold = torch.cuda.jiterator._create_jit_fn(
    """template <typename T> T fold(T x) {   //@ jit
  if (x < 0)                                 //@ jit:F
    return -x;                               //@
  return x;                                  //@ jit
}"""
)
x = torch.zeros(32, device="cuda")
step((1, 1, 1), (32, 1, 1), [x])
step((1, 1, 1), (32, 1, 1), [x])
print(x[0].item(), fold(x)[0].item(), torch.special.bessel_j0(x)[0].item())
