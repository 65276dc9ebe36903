/* An NVRTC of a release that cucov has never seen. It passes calls on to the real one, logs each compile, and
 * misbehaves as FAULT says. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Under this name the real one is not redirected. */
static long call(const char *name, long a, long b, long c, long d, long e, long f) {
  static void *real;
  if (!real) real = dlopen("./real.so", RTLD_NOW);
  return ((long (*)(long, long, long, long, long, long))dlsym(real, name))(a, b, c, d, e, f);
}

#define PASS_ON(name)                                        \
  int name(long a, long b, long c, long d, long e, long f) { \
    return (int)call(#name, a, b, c, d, e, f);               \
  }

PASS_ON(nvrtcCreateProgram)
PASS_ON(nvrtcDestroyProgram)
PASS_ON(nvrtcAddNameExpression)
PASS_ON(nvrtcGetLoweredName)
PASS_ON(nvrtcGetProgramLogSize)
PASS_ON(nvrtcGetProgramLog)
PASS_ON(nvrtcGetPTXSize)
PASS_ON(nvrtcGetPTX)
PASS_ON(nvrtcGetCUBINSize)
PASS_ON(nvrtcGetCUBIN)

int nvrtcVersion(int *major, int *minor) {
  int status = (int)call("nvrtcVersion", (long)major, (long)minor, 0, 0, 0, 0);
  *minor += 1;
  return status;
}

int nvrtcCompileProgram(void *program, int count, const char *const *options) {
  FILE *log = fopen("compiles.log", "a");
  fprintf(log, "%s\n", strncmp(program_invocation_name, "cucov", 5) ? "caller" : "cucov");
  fclose(log);
  const char *fault = getenv("FAULT");
  for (int i = 0; fault && i < count; i++) {
    if (!strstr(options[i], strchr(fault, ' ') + 1)) continue;
    if (!strncmp(fault, "crash", 5)) kill(getpid(), SIGKILL);
    return 5;
  }
  return (int)call("nvrtcCompileProgram", (long)program, count, (long)options, 0, 0, 0);
}
