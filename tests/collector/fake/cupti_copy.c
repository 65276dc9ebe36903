/* One of the copies of libcupti.so that a process can have. The work is done by cupti.c, in the fake driver.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

typedef int function(long, long, long, long);

static void *idle(void *unused) {
  pause();
  return unused;
}

static void start_worker(void) {
  pthread_t thread;
  if (!pthread_create(&thread, NULL, idle, NULL)) pthread_detach(thread);
}

static function *in_driver(const char *name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_worker);
  return (function *)dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
}

#define PASS_ON(name)                        \
  int name(long a, long b, long c, long d) { \
    return in_driver(#name)(a, b, c, d);     \
  }

PASS_ON(cuptiActivityDisable)
PASS_ON(cuptiActivityDisableContext)
PASS_ON(cuptiActivityEnable)
PASS_ON(cuptiActivityEnableContext)
PASS_ON(cuptiActivityFlushAll)
PASS_ON(cuptiActivityGetNextRecord)
PASS_ON(cuptiActivityGetNumDroppedRecords)
PASS_ON(cuptiActivityRegisterCallbacks)
PASS_ON(cuptiActivityRegisterTimestampCallback)
PASS_ON(cuptiActivitySetAttribute)
PASS_ON(cuptiEnableCallback)
PASS_ON(cuptiEnableDomain)
PASS_ON(cuptiFinalize)
PASS_ON(cuptiGetContextId)
PASS_ON(cuptiGetLastError)
PASS_ON(cuptiGetResultString)
PASS_ON(cuptiSubscribe)
PASS_ON(cuptiSupportedDomains)
PASS_ON(cuptiUnsubscribe)

int cuptiGetVersion(unsigned *version) {
  return *version = COPY_VERSION, 0;
}

#if COPY_VERSION > 1
/* Newer than the first copy, and with more arguments than there are registers for. */
long cuptiSumOfTen(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  return a + b + c + d + e + f + g + h + i + j;
}
#endif
