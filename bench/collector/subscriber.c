/* The yardstick for start-up and exit: an injected library that only subscribes to CUPTI. */
#include <cupti.h>

static void CUPTIAPI ignore(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data) {
  (void)unused, (void)domain, (void)id, (void)data;
}

int InitializeInjection(void) {
  CUpti_SubscriberHandle subscriber;
  return !cuptiSubscribe(&subscriber, ignore, NULL);
}
