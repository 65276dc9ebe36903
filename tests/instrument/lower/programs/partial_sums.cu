// Short loops of unknown length. With probes they are unrolled otherwise, and then take more registers even
// if the probes are taken out again.
template <int WIDTH>
__global__ void __launch_bounds__(WIDTH, 1)
    weighted_mean(const float *__restrict__ parts, float *__restrict__ out, int count) {
  extern __shared__ float2 weights[];
  float largest = weights[0].x;
  for (int i = 1; i < count; i++) largest = max(largest, weights[i].x);
  float sum = 0, total = 0;
  for (int i = 0; i < count; i++) {
    float weight = __expf(weights[i].x - largest);
    sum += weight * parts[i * WIDTH + (int)threadIdx.x];
    total += weight * weights[i].y;
  }
  out[threadIdx.x] = sum / total;
}

template __global__ void weighted_mean<80>(const float *, float *, int);
template __global__ void weighted_mean<128>(const float *, float *, int);
