#include "collector/gpu/launch_queues.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/base/threads.h"

/* Each step of the scale adds 1,024 places, of which links and the program's own arrays need some, and room
 * for 11,200 recorded nodes. A place has room for 11, and its fence takes that of 3. */
enum { FENCES_A_STEP = 900, NODES_A_STEP = 10000, NODES_A_PLACE = 8 };
enum { LONGEST_WAIT_MS = 1024, SHORTEST_WAIT_MS = 32, PAUSE_US = 100 };

static struct {
  atomic_uint added_steps;
  atomic_uint held_load; /* what was waiting when a stream last turned out to be held */
  atomic_int wait_ms;    /* a program that has held a stream will do so again, so this shrinks */
} state = {.held_load = UINT_MAX, .wait_ms = LONGEST_WAIT_MS};

/* Twice the program's length leaves a place for a fence beside each of its own. The driver stops at 4x. */
char *queues_getenv(const char *name) {
  char *theirs = getenv(name);
  if (strcmp(name, "CUDA_SCALE_LAUNCH_QUEUES")) return theirs;
  bool is_tegra = !access("/dev/nvmap", F_OK); /* where longer queues are reported to hang */
  if (is_tegra || (theirs && !strcmp(theirs, "4x"))) return theirs;
  state.added_steps = theirs && !strcmp(theirs, "2x") ? 2 : 1;
  return state.added_steps == 2 ? "4x" : "2x";
}

unsigned queues_extra_nodes(unsigned nodes) {
  return nodes > NODES_A_PLACE ? nodes - NODES_A_PLACE : 0;
}

bool stream_is_idle(const struct context *context, CUstream stream) {
  IN_CONTEXT(context);
  return cuda.cuStreamQuery(stream) != CUDA_ERROR_NOT_READY;
}

static bool is_within_share(const struct channel *channel, unsigned fences, unsigned nodes) {
  bool has_place_beside_each = state.added_steps && fences == 1 && !user_names_exist();
  return (has_place_beside_each || channel->waiting_fences + fences <= FENCES_A_STEP * state.added_steps) &&
         (!nodes || channel->waiting_nodes + nodes <= NODES_A_STEP * state.added_steps);
}

static unsigned load_of(const struct channel *channel) {
  return channel->waiting_fences + channel->waiting_nodes;
}

/* Only time tells a busy stream from a held one. */
bool queues_await_room(const struct context *context, CUstream stream, unsigned fences,
                       unsigned extra_nodes) {
  const struct channel *channel = context->home->channel;
  if (load_of(channel) < state.held_load) state.held_load = UINT_MAX;
  if (is_within_share(channel, fences, extra_nodes)) return true;
  for (int64_t deadline = now_ms() + state.wait_ms; now_ms() < deadline; sleep_us(PAUSE_US)) {
    if (stream_is_idle(context, stream)) {
      state.held_load = UINT_MAX;
      return true;
    }
    WITH_LOCK(channels_read(false));
    if (is_within_share(channel, fences, extra_nodes)) return true;
    if (load_of(channel) >= state.held_load) return false;
  }
  state.held_load = load_of(channel);
  if (state.wait_ms > SHORTEST_WAIT_MS) state.wait_ms /= 2;
  return false;
}
