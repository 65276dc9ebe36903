/* One way to reach NVRTC for each -D. It ends with 0 if it got probes, and 1 if it got plain code. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <nvrtc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#if defined BY_DLSYM
#define F(name) ((__typeof__(&(name)))dlsym(dlopen(getenv("NVRTC"), RTLD_NOW), #name))
#else
#define F(name) name
#endif

#ifdef AS_LOADER
int main(void) {
  return ((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND), "main"))();
}
#else
/* clang-format off */
static const char source[] = "__global__ void clear(int *x) {"  //@
                             "  if (*x)"                        //@
                             "    *x = 0;"                      //@
                             "}";
/* clang-format on */

static void on_child(int number) {
  _Exit(number);
}

int main(void) {
  signal(SIGCHLD, getenv("IGNORES_CHILDREN") ? SIG_IGN : on_child);
  nvrtcProgram program;
  size_t size = 0;
  F(nvrtcCreateProgram)(&program, source, NULL, 0, NULL, NULL);
  if (F(nvrtcCompileProgram)(program, 0, NULL) || F(nvrtcGetPTXSize)(program, &size)) return 2;
  char *ptx = malloc(size);
  F(nvrtcGetPTX)(program, ptx);
  F(nvrtcDestroyProgram)(&program);
  int is_plain = !strstr(ptx, "cucov_unit");
  free(ptx);
  return waitpid(-1, NULL, WNOHANG | __WALL) >= 0 ? 3 : is_plain;
}
#endif
