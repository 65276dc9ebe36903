/* A call to the kernel, without libc. */
#pragma once

#include <sys/syscall.h>

static inline long system_call(long number, long first, long second, long third) {
#if defined __x86_64__
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
  return number;
#elif defined __aarch64__
  register long x0 __asm__("x0") = first, x1 __asm__("x1") = second, x2 __asm__("x2") = third;
  register long x8 __asm__("x8") = number;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
  return x0;
#else
#error "CUDA runs on x86-64 and 64-bit Arm"
#endif
}
