#include "nvrtc/hook/attach.h"

#include <dlfcn.h>
#include <pthread.h>

#include "common/hash.h"
#include "common/map.h"
#include "common/scoped.h"
#include "device/layout.h"
#include "nvrtc/hook/variables.h"
#include "nvrtc/plain_program.h"
#include "redirect/loaded_object.h"

static bool is_new(struct span notes) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static struct map known;
  uint64_t key = hash_span(notes);
  pthread_mutex_lock(&lock);
  bool is_absent = !map_get(&known, key);
  map_set(&known, key, true);
  pthread_mutex_unlock(&lock);
  return is_absent;
}

void attach_notes(struct span notes) {
  const char *path = variables_get("CUDA_INJECTION64_PATH");
  if (!notes.size || !path || !file_is_named(path, "libcucov") || !is_new(notes)) return;
  void *collector =
      dlopen(path, RTLD_LAZY | (variables_lost().size ? RTLD_NOLOAD : 0)); /* it needs them to start */
  __typeof__(&cucov_attach) attach = collector ? (__typeof__(attach))dlsym(collector, "cucov_attach") : NULL;
  struct cucov_object *object = attach ? malloc(sizeof *object + notes.size) : NULL; /* the collector's now */
  if (!object) return;
  *object = (struct cucov_object){CUCOV_LAYOUT, CUCOV_OBJECT_UNIT, .notes_size = notes.size,
                                  .notes = memcpy(object + 1, notes.bytes, notes.size)};
  attach(object);
}

void attach_failure(const char *name) {
  SCOPED(buffer_free) struct buffer blob = {0};
  const char *named = variables_get("CUCOV_LEVEL");
  enum level level = LEVEL_BRANCH;
  if (named) level_find(named, &level);
  plain_program_notes(name, "", level, "cucov failed beside NVRTC", &blob);
  if (!blob.failed) attach_notes((struct span){blob.data, blob.size});
}
