// stepping host|device SEED RECORD: takes steps until it is killed, and counts those that it knows to be done
// in the file RECORD. Step n runs the line of choice (SEED + 7 n) % 16, in the test "SEED/(n / 4)".
#include <cucov.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <string>

// clang-format off
__host__ __device__ void choose(int choice, volatile int *out) {
  switch (choice) {
    case 0: *out = 0; break;
    case 1: *out = 1; break;
    case 2: *out = 2; break;
    case 3: *out = 3; break;
    case 4: *out = 4; break;
    case 5: *out = 5; break;
    case 6: *out = 6; break;
    case 7: *out = 7; break;
    case 8: *out = 8; break;
    case 9: *out = 9; break;
    case 10: *out = 10; break;
    case 11: *out = 11; break;
    case 12: *out = 12; break;
    case 13: *out = 13; break;
    case 14: *out = 14; break;
    case 15: *out = 15; break;
  }
}
// clang-format on

__global__ void step(int choice, int *out) {
  choose(choice, out);
}

void set_flag(void *flag) {
  *static_cast<volatile int *>(flag) = 1;
}

// Launches a step, and learns of its end in one of five ways.
void on_device(int choice, int way) {
  static int *out, *flag;
  static cudaEvent_t event;
  if (!out && (cudaMalloc(&out, 8) || cudaMallocHost(&flag, 4) || cudaEventCreate(&event))) abort();
  *flag = 0;
  step<<<1, 1>>>(choice, out);
  if (way == 0) cudaDeviceSynchronize();
  if (way == 1) cudaEventRecord(event), cudaEventSynchronize(event);
  while (way == 2 && cudaStreamQuery(nullptr) == cudaErrorNotReady) continue;
  if (way == 3) cudaLaunchHostFunc(nullptr, set_flag, flag);
  if (way == 4) cudaMemsetAsync(flag, 1, 4);
  while (way >= 3 && !*static_cast<volatile int *>(flag)) continue;
  if (cudaGetLastError() > cudaErrorNotReady) abort();
}

int main(int, char **argv) {
  bool is_host = argv[1][0] == 'h';
  int seed = atoi(argv[2]), out;
  volatile int *done =
      static_cast<int *>(mmap(nullptr, 8, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[3], O_RDWR), 0));
  if (is_host && seed % 4 == 0 && !fork()) seed++, done++;
  for (int n = 0;; n++) {
    if (n % 4 == 0) cucov_set_test((std::to_string(seed) + "/" + std::to_string(n / 4)).c_str());
    if (is_host)
      choose((seed + 7 * n) % 16, &out);
    else
      on_device((seed + 7 * n) % 16, seed / 2 % 5);
    *done = n + 1;
    auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(n * n);
    while (std::chrono::steady_clock::now() < until) continue;
  }
}
