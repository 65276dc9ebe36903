__global__ void clamp(float *value) {
  if (*value < 0)
    *value = 0;
  else if (*value > 9)
    *value = 9;
  else
    *value += 0.5f;
}

void launch_clamp(float *value) {
  clamp<<<1, 1>>>(value);
}
