#include <ATen/core/Tensor.h>
#include <torch/library.h>

void launch_clamp(float *value);

TORCH_LIBRARY(covered, library) {
  library.def("clamp", [](const at::Tensor &value) { launch_clamp(value.data_ptr<float>()); });
}
