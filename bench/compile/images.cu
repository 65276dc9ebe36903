// Many instantiations of short, branchy kernels, as in a library for images.
enum Border { CLAMP, MIRROR, WRAP, ZERO };

template <class T, Border border>
struct Image {
  const T *pixels;
  int width, height;

  static __device__ int inside(int at, int size) {
    if (at >= 0 && at < size) return at;
    if (border == CLAMP) return at < 0 ? 0 : size - 1;
    if (border == MIRROR) return at < 0 ? -at : 2 * size - at - 2;
    return border == WRAP ? (at + size) % size : -1;
  }

  __device__ T at(int x, int y) const {
    x = inside(x, width);
    y = inside(y, height);
    return x < 0 || y < 0 ? T() : pixels[y * width + x];
  }
};

template <class T>
__device__ void order(T &low, T &high) {
  if (high < low) {
    T other = low;
    low = high;
    high = other;
  }
}

template <class T, Border border>
__global__ void median(Image<T, border> image, T *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x >= image.width) return;
  T near[9];
#pragma unroll
  for (int i = 0; i < 9; i++) near[i] = image.at(x + i % 3 - 1, y + i / 3 - 1);
#pragma unroll
  for (int round = 0; round < 5; round++)
#pragma unroll
    for (int i = round + 1; i < 9; i++) order(near[round], near[i]);
  out[y * image.width + x] = near[4];
}

template <class T, Border border, int Side>
__global__ void smooth(Image<T, border> image, T *out, float edge) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x >= image.width) return;
  float centre = image.at(x, y), sum = 0, weights = 0;
#pragma unroll
  for (int i = 0; i < Side * Side; i++) {
    float pixel = image.at(x + i % Side - Side / 2, y + i / Side - Side / 2);
    if (fabsf(pixel - centre) > edge) continue;
    float weight = __expf(-(pixel - centre) * (pixel - centre));
    sum += weight * pixel;
    weights += weight;
  }
  out[y * image.width + x] = weights > 0 ? sum / weights : centre;
}

template <class T, Border... borders>
const void *const of_type[] = {(void *)median<T, borders>..., (void *)smooth<T, borders, 3>...,
                               (void *)smooth<T, borders, 5>...};

const void *const *kernels[] = {of_type<unsigned char, CLAMP, MIRROR, WRAP, ZERO>,
                                of_type<short, CLAMP, MIRROR, WRAP, ZERO>,
                                of_type<float, CLAMP, MIRROR, WRAP, ZERO>};
