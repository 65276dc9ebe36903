#include "collector/cupti/profiler_clock.h"

#include <pthread.h>

#include "collector/base/threads.h"

/* A reading of the profiler's clock, and of one that never jumps. */
struct reading {
  uint64_t ticks, steady_ns;
};

static struct {
  pthread_mutex_t lock;
  CUpti_TimestampCallbackFunc profiler_clock;
  struct reading first;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t real_time(void) {
  return now_ns(CLOCK_REALTIME);
}

/* Of a few tries, the one in which this thread was held up least. */
static struct reading read_both(CUpti_TimestampCallbackFunc clock) {
  struct reading best = {0};
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < 3; i++) {
    uint64_t before = now_ns(CLOCK_MONOTONIC), ticks = clock(), taken = now_ns(CLOCK_MONOTONIC) - before;
    if (taken >= least) continue;
    least = taken;
    best = (struct reading){ticks, before + taken / 2};
  }
  return best;
}

static CUpti_TimestampCallbackFunc current_clock(struct reading *since) {
  HOLD(&state.lock);
  CUpti_TimestampCallbackFunc clock = state.profiler_clock;
  *since = state.first;
  return clock;
}

/* CUPTI gives no times at all to the records that it holds when the clock changes. */
static CUptiResult change_clock(CUpti_TimestampCallbackFunc clock) {
  if (clock == current_clock(&(struct reading){0})) return CUPTI_SUCCESS;
  struct reading reading = clock ? read_both(clock) : (struct reading){0};
  cuda.cuptiActivityFlushAll(0);
  CUptiResult result = cuda.cuptiActivityRegisterTimestampCallback(clock ? clock : real_time);
  if (result) return result;
  HOLD(&state.lock);
  state.profiler_clock = clock;
  state.first = reading;
  return CUPTI_SUCCESS;
}

CUptiResult profiler_set_clock(CUpti_TimestampCallbackFunc clock) {
  return clock ? change_clock(clock) : CUPTI_ERROR_INVALID_PARAMETER;
}

void profiler_clock_end(void) {
  change_clock(NULL);
}

struct clock_scale profiler_clock_scale(void) {
  struct reading since;
  CUpti_TimestampCallbackFunc clock = current_clock(&since);
  if (!clock) return (struct clock_scale){0};
  struct reading now = read_both(clock);
  double rate = now.ticks > since.ticks
                    ? (double)(now.steady_ns - since.steady_ns) / (double)(now.ticks - since.ticks)
                    : 1;
  return (struct clock_scale){now.ticks, real_time(), rate};
}

static uint64_t distance(uint64_t one, uint64_t other) {
  return one > other ? one - other : other - one;
}

/* A record from before the change may still have the real time. */
void profiler_clock_convert(const struct clock_scale *scale, uint64_t *start, uint64_t *end) {
  if (!scale->nanoseconds_a_tick || !*start ||
      distance(*start, scale->real_now) < distance(*start, scale->profiler_now) / 2)
    return;
  uint64_t duration = (uint64_t)((double)(*end - *start) * scale->nanoseconds_a_tick + 0.5);
  *start = scale->real_now -
           (int64_t)((double)(int64_t)(scale->profiler_now - *start) * scale->nanoseconds_a_tick);
  *end = *start + duration;
}
