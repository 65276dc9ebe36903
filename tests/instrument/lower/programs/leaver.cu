// Ends the thread that calls it, as `how` says.
#include <cassert>

__device__ void leave(int how) {
  if (how == 'e') asm("exit;");
  if (how == 't') __trap();
  assert(how != 'a');
}

__device__ void never_back(int how) {
  leave(how);
  __trap();
}

struct Leaves {
  __device__ Leaves();
};
__device__ Leaves::Leaves() {
  leave('e');
}

__device__ void (*leave_pointer)(int) = leave;
