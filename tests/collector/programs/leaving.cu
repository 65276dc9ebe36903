// Launches two kernels, learns of their end in the way that its argument names, and calls _exit at once.
#include <unistd.h>

#include <string>
#include <thread>

__global__ void first(int *out, int value) {
  if (value)
    *out = 1;  // first
  else
    *out = 2;  // never
}

__global__ void second(int *out) {
  *out = 3;  // second
}

void launch_both(int *out, cudaStream_t stream) {
  first<<<2, 3, 0, stream>>>(out, 1);
  second<<<2, 3, 0, stream>>>(out);
}

void replay_both(int *out, cudaStream_t stream) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch_both(out, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, stream);
}

// For Python's workers.
extern "C" int work(int) {
  int *out;
  cudaMalloc(&out, 4);
  launch_both(out, nullptr);
  return cudaDeviceSynchronize();
}

int main(int, char **argv) {
  std::string way = argv[1];
  int *out, *flag, copy;
  cudaStream_t stream;
  cudaEvent_t event;
  if (cudaMalloc(&out, 4) || cudaMallocHost(&flag, 4) || cudaStreamCreate(&stream) || cudaEventCreate(&event))
    return 1;
  *flag = 0;
  if (way == "graph")
    replay_both(out, stream);
  else if (way == "thread")
    std::thread(launch_both, out, stream).join();
  else
    launch_both(out, stream);
  cudaEventRecord(event, stream);
  if (way == "device" || way == "thread") cudaDeviceSynchronize();
  if (way == "stream" || way == "graph") cudaStreamSynchronize(stream);
  if (way == "event") cudaEventSynchronize(event);
  while (way == "event_query" && cudaEventQuery(event)) continue;
  while (way == "stream_query" && cudaStreamQuery(stream)) continue;
  if (way == "copy") cudaMemcpy(&copy, out, 4, cudaMemcpyDeviceToHost);
  if (way == "default_copy") cudaMemcpy(&copy, out, 4, cudaMemcpyDefault);
  if (way == "free") cudaFree(out);
  if (way == "reset") cudaDeviceReset();
  if (way == "flag") cudaMemcpyAsync(flag, out, 4, cudaMemcpyDeviceToHost, stream);
  while (way == "flag" && !*static_cast<volatile int *>(flag)) continue;
  if (way == "callback" && !cudaLaunchHostFunc(
                               stream, [](void *) { _exit(0); }, nullptr))
    pause();
  _exit(0);
}
