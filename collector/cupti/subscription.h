/* The process's one subscription to CUPTI's callbacks, which the collector and its profiler share. None of
 * this takes a lock. */
#pragma once

#include "collector/base/driver.h"

CUptiResult subscription_start(void);

/* The collector's side, which has one callback for all. */
CUptiResult subscription_want(CUpti_CallbackFunc callback, CUpti_CallbackDomain domain, CUpti_CallbackId id);

/* While this is on, every call to the driver is shown to own_calls.c and profiler_buffers.c. */
void subscription_watch_driver(bool on);

/* Calls that start from now on have higher correlation ids. */
uint32_t subscription_latest_correlation(void);

/* Stand-ins for CUPTI's functions. */
CUptiResult profiler_subscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data);
CUptiResult profiler_unsubscribe(CUpti_SubscriberHandle handle);
CUptiResult profiler_enable_callback(uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                     CUpti_CallbackId id);
CUptiResult profiler_enable_domain(uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain);
CUptiResult profiler_enable_all_domains(uint32_t on, CUpti_SubscriberHandle handle);
CUptiResult profiler_get_callback_state(uint32_t *on, CUpti_SubscriberHandle handle,
                                        CUpti_CallbackDomain domain, CUpti_CallbackId id);

bool profiler_is_subscribed(void);
void subscription_drop_profiler(void);
