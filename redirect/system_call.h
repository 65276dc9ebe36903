/* A call to the kernel, without libc. */
#pragma once

#include <sys/syscall.h>

static inline long system_call_4(long number, long first, long second, long third, long fourth) {
#if defined __x86_64__
  register long r10 __asm__("r10") = fourth;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third), "r"(r10)
                   : "rcx", "r11", "memory");
  return number;
#elif defined __aarch64__
  register long x0 __asm__("x0") = first, x1 __asm__("x1") = second, x2 __asm__("x2") = third;
  register long x3 __asm__("x3") = fourth, x8 __asm__("x8") = number;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x8) : "memory");
  return x0;
#else
#error "CUDA runs on x86-64 and 64-bit Arm"
#endif
}

static inline long system_call(long number, long first, long second, long third) {
  return system_call_4(number, first, second, third, 0);
}
