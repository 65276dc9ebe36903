#include "collector/gpu/launch_queues.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"

#define SETTING "CUDA_SCALE_LAUNCH_QUEUES"

/* Of the 1,024 places that each step of the scale adds. Links and the program's own arrays need the rest. */
enum { FENCES_A_STEP = 900 };

static struct {
  unsigned added_steps;
  char *programs_setting;
  atomic_bool is_changed;
} state;

/* setenv may free the list that another thread is reading. */
static bool append_to_environment(char *entry) {
  static char **longer;
  size_t count = 0;
  while (environ && environ[count]) count++;
  if (!(longer = calloc(count + 2, sizeof *longer))) return false;
  if (count) memcpy(longer, environ, count * sizeof *longer);
  longer[count] = entry;
  __atomic_store_n(&environ, longer, __ATOMIC_RELEASE);
  return true;
}

/* With no GPU to use, the driver gives up without saying so, and the setting could not be put back. */
static bool hides_all_gpus(void) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  return visible && !isdigit((unsigned char)*visible) && strncmp(visible, "GPU-", 4) &&
         strncmp(visible, "MIG-", 4);
}

/* Twice the program's length leaves a place for a fence beside each of its own. The driver stops at 4x. */
void queues_lengthen(void) {
  static char twice[] = SETTING "=2x";
  const char *theirs = getenv(SETTING);
  bool is_tegra = !access("/dev/nvmap", F_OK); /* where longer queues are reported to hang */
  if (is_tegra || hides_all_gpus() || (theirs && !strcmp(theirs, "4x"))) return;
  unsigned steps = theirs && !strcmp(theirs, "2x") ? 2 : 1;
  if (theirs)
    state.is_changed =
        (state.programs_setting = strdup(theirs)) && !setenv(SETTING, steps == 2 ? "4x" : "2x", true);
  else
    state.is_changed = append_to_environment(twice);
  state.added_steps = state.is_changed ? steps : 0;
}

void queues_restore_setting(void) {
  if (!atomic_exchange(&state.is_changed, false)) return;
  if (state.programs_setting)
    setenv(SETTING, state.programs_setting, true);
  else
    unsetenv(SETTING);
}

static bool is_within_share(const struct channel *channel, unsigned fences) {
  return channel->waiting_fences + fences <= FENCES_A_STEP * state.added_steps;
}

static bool is_idle(const struct context *context, CUstream stream) {
  IN_CONTEXT(context);
  return cuda.cuStreamQuery(stream) != CUDA_ERROR_NOT_READY;
}

bool queues_have_room(const struct context *context, CUstream stream, unsigned fences) {
  const struct channel *channel = context->home->channel;
  if (state.added_steps && fences == 1 && !user_names_exist()) return true;
  if (is_within_share(channel, fences) || is_idle(context, stream)) return true;
  WITH_LOCK(channels_read(false)); /* some may have run since the last look */
  return is_within_share(channel, fences);
}
