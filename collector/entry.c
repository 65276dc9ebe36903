/* What the driver and instrumented programs call, and the process's start, forks and end. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/arrays/targets.h"
#include "collector/arrays/user_array_names.h"
#include "collector/base/heap.h"
#include "collector/base/output.h"
#include "collector/base/test_names.h"
#include "collector/base/threads.h"
#include "collector/code/host_objects.h"
#include "collector/code/inline_copies.h"
#include "collector/code/linked_objects.h"
#include "collector/code/user_arrays_host.h"
#include "collector/cuda_lifecycle.h"
#include "collector/cupti/late_redirect.h"
#include "collector/cupti/routing.h"
#include "collector/drain_thread.h"
#include "common/system/cuda_libraries.h"
#include "store/shard/marker.h"

#define EXPORTED __attribute__((visibility("default")))

static bool is_on; /* changes only while the process has no thread of ours */
static _Thread_local bool is_forking_guest;

/* A signal handler may fork while its thread holds the lock, or is in malloc. */
static void before_fork(void) {
  is_forking_guest = main_lock_is_held() || output_is_guest() || heap_is_interrupted();
  if (is_forking_guest) return;
  SHIELD_CALLER;
  main_lock();
}

static void in_parent(void) {
  if (!is_forking_guest) main_unlock();
}

/* Nothing mirrors a program's own host arrays, so a child that dies may have set more than is known. */
static void fill_childs_shard(void) {
  tests_publish(user_names_exist());
  if (user_names_exist()) tests_announce();
  objects_after_fork();
  host_arrays_declare();
  output_mark_blank();
}

static void leave_parents_shard(void) {
  if (!output_after_fork(objects_have_host_probes() || user_names_exist())) return main_lock_end_with(NULL);
  drain_after_fork(lifecycle_has_started());
  if (output_is_open()) fill_childs_shard();
}

static void in_child(void) {
  SHIELD_CALLER;
  lifecycle_after_fork();
  late_redirect_after_fork();
  if (!is_forking_guest) {
    leave_parents_shard();
    main_unlock();
  }
  if (user_names_exist() && output_is_guest()) output_note_lost_guest();
}

/* The process speaks for itself from here on. A forked child does not at first, and starts no thread, since
 * many must stay single-threaded. */
static void announce(void) {
  static unsigned generation;
  if (!output_shard() || generation == output_generation()) return;
  generation = output_generation();
  tests_announce();
  tests_publish(!output_was_forked() || user_names_exist());
  host_arrays_read(false);
  if (user_names_exist()) drain_start();
}

static void start_once(void) {
  struct environment process;
  struct error error;
  if (!environment_read(&process, &error)) {
    complain("coverage is not recorded: %s", error.message);
    return;
  }
  if (process_is_static()) {
    complain("coverage is not recorded: the program is statically linked; link it without -static");
    marker_leave(process.database, JOB_UNRECORDED, "", process.facts.run);
    return;
  }
  main_lock();
  is_on = tests_start(process.test) && output_start(&process);
  if (is_on) {
    user_names_start(setting("CUCOV_ARRAY"));
    announce();
    main_lock_end_with(drain_save_facts);
  }
  main_unlock();
  if (is_on) pthread_atfork(before_fork, in_parent, in_child);
}

static bool start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_once);
  return is_on && !output_is_guest();
}

/* For code that a guest's parent has no mirror of. */
static bool start_for_new_code(void) {
  if (start()) return true;
  if (is_on) output_note_lost_guest();
  return false;
}

/* Decides whether device code that never ran is missed or unmeasured. */
static void look_at_machine(void) {
  if (lifecycle_has_started()) return;
  void *driver = dlopen(CUDA_DRIVER_NAME, RTLD_LAZY | RTLD_NOLOAD);
  if (!driver) dlerror();
  bool has_gpu = !access("/dev/nvidiactl", F_OK) || !access("/dev/dxg", F_OK);
  WITH_LOCK(targets_note_machine(has_gpu, driver != NULL));
}

EXPORTED int InitializeInjection(void) {
  SHIELD_CALLER;
  if (start_for_new_code()) {
    WITH_LOCK(announce(); drain_start());
    lifecycle_start();
  }
  return 1;
}

EXPORTED void cucov_attach(const struct cucov_object *object) {
  SHIELD_CALLER;
  static atomic_bool has_redirected;
  if (start_for_new_code() && object) {
    if (!atomic_exchange(&has_redirected, true))
      late_redirect_cupti(); /* the program's tool may start before CUDA */
    WITH_LOCK(objects_attach(object));
    bool is_unit = object->layout <= CUCOV_LAYOUT && object->kind == CUCOV_OBJECT_UNIT;
    const char *new_binary = is_unit ? inline_copies_check_binary(object) : NULL;
    if (new_binary) linked_objects_note(new_binary);
  }
}

EXPORTED void cucov_detach(const struct cucov_object *object) {
  SHIELD_CALLER;
  static atomic_bool has_looked;
  if (start() && object && !is_collector_interrupted()) {
    if (!atomic_exchange(&has_looked, true)) look_at_machine();
    lifecycle_note_gpus();
    WITH_LOCK(objects_detach(object));
  }
}

EXPORTED void cucov_set_test(const char *name) {
  SHIELD_CALLER;
  if (start() && !is_collector_interrupted()) {
    main_lock();
    announce();
    drain_end_test();
    tests_change(name);
    main_unlock();
    lifecycle_note_new_test();
  }
}

/* For a program that reads its own results before it ends. */
EXPORTED void cucov_save(void) {
  SHIELD_CALLER;
  if (start() && !is_collector_interrupted()) {
    lifecycle_catch_up();
    WITH_LOCK(drain_save(true));
  }
}

EXPORTED any_function cucov_route(struct redirection *called) {
  return cupti_route(called);
}

static void finish(int status, void *unused) {
  (void)status, (void)unused;
  SHIELD_CALLER;
  main_lock();
  drain_finish();
  output_finish();
  main_unlock();
}

/* Other libraries' destructors may follow ours. A handler that is registered now runs after them all. */
__attribute__((destructor)) static void leave(void) {
  SHIELD_CALLER;
  lifecycle_stop();
  if (!is_on || output_is_guest() || is_collector_interrupted()) return;
  look_at_machine();
  linked_objects_note_late();
  WITH_LOCK(drain_stop());
  if (on_exit(finish, NULL)) finish(0, NULL);
}
