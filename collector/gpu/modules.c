#include "collector/gpu/modules.h"

#include "collector/base/output.h"
#include "collector/code/cubins.h"
#include "collector/code/kernel_names.h"
#include "collector/gpu/user_arrays_device.h"
#include "collector/log/journal.h"

enum { RECENT_KERNELS = 64 };

struct module {
  struct member member;
  struct prepared_kernel first_kernel;
  placed_ranges arrays;
};

struct known_kernel {
  struct member member;
  struct prepared_kernel kernel;
};

static struct {
  struct index modules; /* those with probes, by handle */
  struct index kernels; /* by handle and context */
} state;

struct array_search {
  CUmodule handle;
  placed_ranges found;
};

static bool find_array(const struct range *range, void *argument) {
  struct array_search *search = argument;
  EACH(array, &search->found)
    if (array->range == range) return true;
  struct placed_range array = {range, 0};
  size_t size = 0;
  if (cuda.cuModuleGetGlobal(&array.address, &size, search->handle, range->symbol) || size != range->size)
    return false;
  if (!LIST_TRY_ADD(&search->found, array)) WITH_LOCK(problem_out_of_memory());
  return true;
}

static int compare_arrays(const void *left, const void *right) {
  const struct placed_range *a = left, *b = right;
  return ORDER(a->range->first_word, b->range->first_word);
}

/* Sorted, so that a module that is examined twice is seen to have the same ones. */
static placed_ranges find_arrays(CUmodule handle, const char *kernel) {
  struct array_search search = {.handle = handle};
  cubins_search(handle, kernel, find_array, &search);
  LIST_SORT(&search.found, compare_arrays);
  return search.found;
}

/* A graph's node may name a function of another context than the current one. */
static struct context *owner_of(const placed_ranges *arrays, struct context *presumed) {
  EACH(array, arrays) {
    CUcontext handle = NULL;
    if (array->range->kind == RANGE_USER) continue;
    if (cuda.cuPointerGetAttribute(&handle, CU_POINTER_ATTRIBUTE_CONTEXT, array->address) || !handle) break;
    return context_of(handle);
  }
  return presumed;
}

/* Another thread may have found the same module meanwhile. */
static struct prepared_kernel add_module(CUmodule handle, struct prepared_kernel kernel, const char *symbol,
                                         placed_ranges *arrays) {
  kernel.name = kernel.links ? kernel_name_obtain(symbol ? symbol : "") : NULL;
  struct module *module = kernel.name ? index_obtain(&state.modules, KEY(handle, 0), sizeof *module) : NULL;
  if (!module) {
    problem_out_of_memory();
    return (struct prepared_kernel){0};
  }
  if (module->first_kernel.links) kernel.links = module->first_kernel.links;
  module->first_kernel = kernel;
  EACH(array, arrays) journal_add_range(array->range);
  free(module->arrays.items);
  module->arrays = *arrays;
  *arrays = (placed_ranges){0};
  return kernel;
}

static struct prepared_kernel examine_module(CUmodule handle, struct context *presumed, const char *symbol) {
  SCOPED_FREE placed_ranges arrays = find_arrays(handle, symbol);
  struct prepared_kernel kernel = {0};
  struct context *context = arrays.count ? owner_of(&arrays, presumed) : NULL;
  if (context) context = context->home;
  if (context && context_require_channel(context)) {
    struct context_scope scope = context_enter(context);
    kernel = (struct prepared_kernel){NULL, context, links_create(context, &arrays),
                                      user_arrays_of(context, &arrays)};
    context_leave(&scope);
    WITH_LOCK(kernel = add_module(handle, kernel, symbol, &arrays));
  }
  return kernel;
}

/* For the runtime's CUkernel this loads the module, as the launch was about to. */
static bool examine(CUfunction function, struct context *context, const char *symbol,
                    struct prepared_kernel *kernel) {
  CUmodule handle;
  if (cuda.cuFuncGetModule(&handle, function) &&
      (cuda.cuKernelGetFunction(&function, (CUkernel)function) || cuda.cuFuncGetModule(&handle, function)))
    return false;
  const char *name = NULL;
  if (cuda.cuFuncGetName && !cuda.cuFuncGetName(&name, function) && name) symbol = name;

  main_lock();
  const struct module *module = index_find(&state.modules, KEY(handle, 0));
  if (module) *kernel = module->first_kernel;
  if (module && symbol) kernel->name = kernel_name_obtain(symbol);
  main_unlock();
  if (!module) *kernel = examine_module(handle, context, symbol);
  if (!kernel->name && symbol) WITH_LOCK(if (cubins_have_kernel(symbol)) kernel_name_note_plain(symbol));
  return true;
}

static bool look_up(CUfunction function, struct context *context, const char *symbol,
                    struct prepared_kernel *kernel) {
  main_lock();
  struct known_kernel *known = index_find(&state.kernels, KEY(function, context));
  if (known) *kernel = known->kernel;
  main_unlock();
  if (known) return true;

  struct context_scope scope = context_enter(context);
  bool is_valid = examine(function, context, symbol, kernel);
  context_leave(&scope);
  main_lock();
  if (is_valid && (known = index_obtain(&state.kernels, KEY(function, context), sizeof *known)))
    known->kernel = *kernel;
  main_unlock();
  return is_valid;
}

struct prepared_kernel modules_prepare(CUfunction function, struct context *context, const char *symbol) {
  static _Thread_local struct recent {
    CUfunction function;
    const struct context *context;
    unsigned generation;
    struct prepared_kernel kernel;
  } recents[RECENT_KERNELS];
  struct recent *recent =
      &recents[((uintptr_t)function * UINT64_C(0x9E3779B97F4A7C15) >> 32) % RECENT_KERNELS];
  unsigned generation = handle_generation;
  if (recent->function == function && recent->context == context && recent->generation == generation)
    return recent->kernel;
  struct prepared_kernel kernel = {0};
  if (function && context && look_up(function, context, symbol, &kernel))
    *recent = (struct recent){function, context, generation, kernel};
  return kernel;
}

void modules_note_in_graph(const struct prepared_kernel *kernel) {
  if (kernel->links) links_note_in_graph(kernel->links);
  if (kernel->user) user_arrays_note_in_graph(kernel->user);
  HOLD_MAIN_LOCK;
  if (!kernel->name || !output_shard()) return;
  shard_add_graph_kernel(output_shard(), kernel_name_number(kernel->name));
  output_flush_facts();
}

placed_ranges modules_list_arrays(const struct context *context) {
  HOLD_MAIN_LOCK;
  placed_ranges arrays = {0};
  EACH_MEMBER(struct module, module, &state.modules)
    if (module->first_kernel.context == context)
      EACH(array, &module->arrays) (void)LIST_TRY_ADD(&arrays, *array);
  return arrays;
}

static void forget(struct module *module, bool may_stay) {
  links_unload(module->first_kernel.links);
  if (module->first_kernel.user) user_arrays_unload(module->first_kernel.user, may_stay);
  free(module->arrays.items);
  index_destroy(&state.modules, module);
}

static void forget_kernels(void) {
  EACH_MEMBER(struct known_kernel, kernel, &state.kernels) index_destroy(&state.kernels, kernel);
  handle_generation++;
}

/* CUPTI does not say which handle goes, so twins are forgotten too, and found again at their next launch. A
 * replay would not find one again, so one in a graph stays if another is known to be going. */
void modules_forget(CUcontext context, uint32_t module_id, CUmodule handle) {
  HOLD_MAIN_LOCK;
  const struct cubin *cubin = cubins_of_module(module_id);
  cubins_note_unload(cubin);
  EACH_MEMBER(struct module, module, &state.modules) {
    const struct prepared_kernel *kernel = &module->first_kernel;
    if (handle && module->member.key.first != (uintptr_t)handle && links_are_in_graph(kernel->links))
      continue;
    if (cubin && (!context || kernel->context->handle == context) &&
        (!*kernel->name->text || cubin_has_kernel(cubin, kernel->name->text)))
      forget(module,
             !handle && links_are_in_graph(kernel->links) && cubins_may_have_loaded(kernel->name->text));
  }
  forget_kernels();
}

void modules_forget_all(const struct context *context) {
  HOLD_MAIN_LOCK;
  EACH_MEMBER(struct module, module, &state.modules)
    if (module->first_kernel.context == context) forget(module, false);
  forget_kernels();
}
