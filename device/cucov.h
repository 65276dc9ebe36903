/* cucov.h: coverage probes placed by hand, for plain nvcc, C99 and C++11. It needs no library.
 *
 *   CUCOV_HIT(17);                    sets probe 17, in device code, host code or both
 *   CUCOV_NAME(17, "empty input");    at file scope: reports list the probe by name, set or not
 *   CUCOV_NAME_DEVICE, _HOST          the same, for a probe that only one side can set
 *
 * Before including it, define CUCOV_PROBES for another number of probes than 4096, or CUCOV_DISABLE to
 * compile this file's probes to nothing. Files may differ in both. */
#ifndef CUCOV_H
#define CUCOV_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef CUCOV_PROBES
#define CUCOV_PROBES 4096
#endif

#define CUCOV_FUNCTION_ __attribute__((unused)) static inline

enum cucov_side { CUCOV_DEVICE, CUCOV_HOST };

/* Fills `bits` with the probes that the whole process has set on one side since cucov_reset: probe n is bit
 * n % 8 of byte n / 8. Like cudaDeviceSynchronize, it first waits for the GPUs in use, so keep it out of a
 * stream capture. It never starts CUDA, and leaves cudaGetLastError and the current device as they were.
 * Returns 0, a CUDA error's number, or -1 for any other failure. */
CUCOV_FUNCTION_ int cucov_read(enum cucov_side side, unsigned char *bits, size_t size);

/* Clears what cucov_read sees, on both sides; the database keeps it. Waits and returns as cucov_read does. */
CUCOV_FUNCTION_ int cucov_reset(void);

/* Later launches and host probes belong to this test; NULL ends it. Does nothing without the collector. */
CUCOV_FUNCTION_ void cucov_set_test(const char *name);

/* ======== The rest is private. What is shared between files or with the collector has a version. ======== */

#pragma GCC diagnostic push
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#else
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif

/* ---- What the collector knows: the build puts device/layout.h here, with v1 in its names ---- */

#include "device/layout.h"

/* ---- The C library, under names of our own ----
 *
 * Its headers would need feature macros, and would claim names like `link` in the including file. What older
 * versions keep in libdl and libpthread is referred to weakly, so that linking needs no flag. */

#define CUCOV_WEAKLY_(name) __attribute__((weakref(name), unused))
#define CUCOV_RTLD_LAZY_ 1
#define CUCOV_RTLD_NOLOAD_ 4

struct cucov_v1_segment { /* Elf64_Phdr */
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_size, size, alignment;
};

struct cucov_v1_image { /* struct dl_phdr_info: the program, or a shared library */
  uintptr_t base;
  const char *name;
  const struct cucov_v1_segment *segments;
  uint16_t segment_count;
};

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((visibility("default"))) char *cucov_secure_getenv_(const char *) __asm__("secure_getenv");
__attribute__((visibility("default"))) int cucov_each_image_(int (*)(struct cucov_v1_image *, size_t, void *),
                                                             void *) __asm__("dl_iterate_phdr");
#ifdef __cplusplus
}
#endif
static void *cucov_dlopen_(const char *, int) CUCOV_WEAKLY_("dlopen");
static void *cucov_dlsym_(void *, const char *) CUCOV_WEAKLY_("dlsym");
static char *cucov_dlerror_(void) CUCOV_WEAKLY_("dlerror");
static int cucov_thread_create_(unsigned long *, const void *, void *(*)(void *), void *)
    CUCOV_WEAKLY_("pthread_create");
static int cucov_thread_join_(unsigned long, void **) CUCOV_WEAKLY_("pthread_join");

/* Stores a library's function in the pointer at `function`, and says whether there is one. */
CUCOV_FUNCTION_ int cucov_find_(const char *library, int flags, const char *name, void *function) {
  if (!&cucov_dlopen_) return 0;
  void *handle = cucov_dlopen_(library, CUCOV_RTLD_LAZY_ | flags);
  void *address = handle ? cucov_dlsym_(handle, name) : NULL;
  if (!address) (void)cucov_dlerror_(); /* or the program would take it for its own */
  memcpy(function, &address, sizeof address);
  return address != NULL;
}

CUCOV_FUNCTION_ int cucov_find_in_collector_(const char *name, void *function) {
  const char *path = cucov_secure_getenv_("CUDA_INJECTION64_PATH");
  if (!path) return 0;
  const char *slash = strrchr(path, '/');
  return strstr(slash ? slash : path, "cucov") && cucov_find_(path, 0, name, function);
}

CUCOV_FUNCTION_ void cucov_set_test(const char *name) {
  int saved_errno = errno;
  static void (*found)(const char *); /* the collector is never unloaded */
  void (*set_test)(const char *) = __atomic_load_n(&found, __ATOMIC_ACQUIRE);
  if (!set_test && cucov_find_in_collector_("cucov_set_test", &set_test))
    __atomic_store_n(&found, set_test, __ATOMIC_RELEASE);
  if (set_test) set_test(name);
  errno = saved_errno;
}

/* ---- Finding every file's probes ----
 *
 * Each file is a unit with arrays of its own, and joins a list in its image. An ELF note leads to that list.
 * A shared symbol would not do: RTLD_LOCAL, hidden visibility and version scripts all split one in two. */

struct cucov_v1_unit {
  struct cucov_v1_unit *next;
  unsigned char *hits; /* a byte a host probe, and one for a number out of range */
  size_t probe_count;
  int (*locate)(unsigned long long *array); /* in the current context; NULL if nvcc did not compile it */
};

/* Steps over the notes of one segment. Ours holds the distance from its own contents to the list. */
CUCOV_FUNCTION_ struct cucov_v1_unit **cucov_list_in_notes_(uintptr_t at, uintptr_t end, uintptr_t padding) {
  while (at + 24 <= end) {
    uint32_t sizes[2];
    memcpy(sizes, (const void *)at, sizeof sizes);
    uintptr_t contents = (at + 12 + sizes[0] + padding) & ~padding;
    if (sizes[0] == 8 && sizes[1] == 4 && !memcmp((const void *)(at + 12), "cucov-1", 8)) {
      int32_t distance;
      memcpy(&distance, (const void *)(at + 20), sizeof distance);
      return (struct cucov_v1_unit **)(at + 20 + (uintptr_t)(intptr_t)distance);
    }
    at = (contents + sizes[1] + padding) & ~padding;
  }
  return NULL;
}

CUCOV_FUNCTION_ struct cucov_v1_unit **cucov_list_of_(const struct cucov_v1_image *image) {
  const uint32_t pt_note = 4;
  struct cucov_v1_unit **list = NULL;
  for (size_t i = 0; !list && i < image->segment_count; i++) {
    const struct cucov_v1_segment *segment = &image->segments[i];
    uintptr_t start = image->base + segment->address;
    if (segment->type == pt_note)
      list = cucov_list_in_notes_(start, start + segment->size, segment->alignment == 8 ? 7 : 3);
  }
  return list;
}

/* One cucov_read or cucov_reset. */
struct cucov_v1_visit {
  int reset;
  unsigned char *bits;
  size_t size;
  int status, out_of_range;
  struct cucov_v1_unit *units; /* copies, so that CUDA is never called under the loader's lock */
  size_t unit_count;
};

CUCOV_FUNCTION_ int cucov_gather_(struct cucov_v1_image *image, size_t size, void *data) {
  struct cucov_v1_visit *visit = (struct cucov_v1_visit *)data;
  struct cucov_v1_unit **list = cucov_list_of_(image);
  struct cucov_v1_unit *first = list ? __atomic_load_n(list, __ATOMIC_ACQUIRE) : NULL;
  size_t count = visit->unit_count;
  (void)size;
  if (!first) return 0;
  for (const struct cucov_v1_unit *unit = first; unit; unit = unit->next) count++;
  void *units = realloc(visit->units, count * sizeof *first);
  if (!units) return -1;
  visit->units = (struct cucov_v1_unit *)units;
  for (const struct cucov_v1_unit *unit = first; unit; unit = unit->next)
    visit->units[visit->unit_count++] = *unit;
  return 0;
}

CUCOV_FUNCTION_ void cucov_visit_host_(struct cucov_v1_visit *visit, const struct cucov_v1_unit *unit) {
  for (size_t probe = 0; probe <= unit->probe_count; probe++) {
    if (!(__atomic_load_n(&unit->hits[probe], __ATOMIC_RELAXED) & CUCOV_V1_HIT_VISIBLE)) continue;
    if (visit->reset)
      __atomic_fetch_and(&unit->hits[probe], 0xFF ^ CUCOV_V1_HIT_VISIBLE, __ATOMIC_RELAXED);
    else if (probe == unit->probe_count)
      visit->out_of_range = 1;
    else if (probe / 8 < visit->size)
      visit->bits[probe / 8] |= (unsigned char)(1u << probe % 8);
  }
}

/* ---- Reading and clearing the device's arrays ---- */

#define CUCOV_WORDS_(probes) (((probes) + 31) / 32 + 1)

struct cucov_v1_device_visit {
  struct cucov_v1_visit *visit;
  void *callers_context;
  int device_count;
  int (*count_devices)(int *);
  int (*get_device)(int *, int);
  int (*get_primary_state)(int, unsigned *, int *);
  int (*retain_primary)(void **, int);
  int (*release_primary)(int);
  int (*get_context)(void **);
  int (*set_context)(void *);
  int (*synchronize)(void);
  int (*copy_to_host)(void *, unsigned long long, size_t);
  int (*fill_words)(unsigned long long, unsigned, size_t);
};

CUCOV_FUNCTION_ int cucov_find_in_driver_(const char *name, void *function) {
  return cucov_find_("libcuda.so.1", CUCOV_RTLD_NOLOAD_, name, function);
}

CUCOV_FUNCTION_ int cucov_find_driver_(struct cucov_v1_device_visit *driver) {
  return cucov_find_in_driver_("cuDeviceGet", &driver->get_device) &&
         cucov_find_in_driver_("cuDevicePrimaryCtxGetState", &driver->get_primary_state) &&
         cucov_find_in_driver_("cuDevicePrimaryCtxRetain", &driver->retain_primary) &&
         cucov_find_in_driver_("cuDevicePrimaryCtxRelease_v2", &driver->release_primary) &&
         cucov_find_in_driver_("cuCtxGetCurrent", &driver->get_context) &&
         cucov_find_in_driver_("cuCtxSetCurrent", &driver->set_context) &&
         cucov_find_in_driver_("cuCtxSynchronize", &driver->synchronize) &&
         cucov_find_in_driver_("cuMemcpyDtoH_v2", &driver->copy_to_host) &&
         cucov_find_in_driver_("cuMemsetD32_v2", &driver->fill_words);
}

CUCOV_FUNCTION_ int cucov_visit_array_(const struct cucov_v1_device_visit *driver,
                                       const struct cucov_v1_unit *unit) {
  struct cucov_v1_visit *visit = driver->visit;
  const int no_code_for_this_gpu = 209;
  unsigned long long array = 0;
  int status = unit->locate(&array);
  if (status) return status == no_code_for_this_gpu ? 0 : status;

  size_t words = CUCOV_WORDS_(unit->probe_count), probe_bytes = 4 * (words - 1);
  unsigned long long visible = array + sizeof(struct cucov_v1_link) + 4 * words;
  if (visit->reset) return driver->fill_words(visible, 0, words);

  unsigned char *copy = (unsigned char *)malloc(4 * words);
  status = copy ? driver->copy_to_host(copy, visible, 4 * words) : -1;
  for (size_t i = 0; !status && i < probe_bytes && i < visit->size; i++) visit->bits[i] |= copy[i];
  if (!status && copy[probe_bytes]) visit->out_of_range = 1;
  free(copy);
  return status;
}

CUCOV_FUNCTION_ void cucov_keep_first_failure_(struct cucov_v1_visit *visit, int status) {
  if (!visit->status) visit->status = status;
}

CUCOV_FUNCTION_ void cucov_visit_context_(const struct cucov_v1_device_visit *driver, void *context) {
  struct cucov_v1_visit *visit = driver->visit;
  const int invalid_context = 201, destroyed_context = 709; /* what cudaDeviceReset leaves current */
  int status = driver->set_context(context);
  if (!status) status = driver->synchronize();
  if (status == invalid_context || status == destroyed_context) return;
  for (size_t i = 0; !status && i < visit->unit_count; i++)
    if (visit->units[i].locate)
      cucov_keep_first_failure_(visit, cucov_visit_array_(driver, &visit->units[i]));
  if (!status && visit->reset) status = driver->synchronize();
  cucov_keep_first_failure_(visit, status);
}

CUCOV_FUNCTION_ void *cucov_visit_contexts_(void *data) {
  const struct cucov_v1_device_visit *driver = (const struct cucov_v1_device_visit *)data;
  if (driver->callers_context) cucov_visit_context_(driver, driver->callers_context);
  for (int i = 0; i < driver->device_count; i++) {
    int device = 0, active = 0;
    unsigned flags = 0;
    void *context = NULL;
    int status = driver->get_device(&device, i);
    if (!status) status = driver->get_primary_state(device, &flags, &active);
    if (!status && active) status = driver->retain_primary(&context, device);
    cucov_keep_first_failure_(driver->visit, status);
    if (status || !active) continue;
    if (context != driver->callers_context) cucov_visit_context_(driver, context);
    driver->release_primary(device);
  }
  driver->set_context(NULL);
  return NULL;
}

/* The last error and the current context belong to a thread, so another thread does the work. */
CUCOV_FUNCTION_ void cucov_visit_devices_(struct cucov_v1_visit *visit) {
  struct cucov_v1_device_visit driver;
  unsigned long thread;
  memset(&driver, 0, sizeof driver);
  driver.visit = visit;
  if (!cucov_find_in_driver_("cuDeviceGetCount", &driver.count_devices) ||
      driver.count_devices(&driver.device_count))
    return; /* CUDA has not started, so no device code has run */
  if (cucov_find_driver_(&driver) && !driver.get_context(&driver.callers_context) && &cucov_thread_create_ &&
      !cucov_thread_create_(&thread, NULL, cucov_visit_contexts_, &driver))
    cucov_thread_join_(thread, NULL);
  else
    visit->status = -1;
}

CUCOV_FUNCTION_ int cucov_visit_(struct cucov_v1_visit *visit, int on_device, int on_host) {
  int saved_errno = errno, has_device_code = 0;
  visit->status = cucov_each_image_(cucov_gather_, visit);
  for (size_t i = 0; i < visit->unit_count; i++) {
    if (on_host) cucov_visit_host_(visit, &visit->units[i]);
    if (visit->units[i].locate) has_device_code = 1;
  }
  if (on_device && has_device_code) cucov_visit_devices_(visit);
  free(visit->units);

  static char warned;
  if (visit->out_of_range && !__atomic_exchange_n(&warned, 1, __ATOMIC_RELAXED))
    fputs("cucov: CUCOV_HIT got a probe number out of range and set nothing; see CUCOV_PROBES\n", stderr);
  errno = saved_errno;
  return visit->status;
}

CUCOV_FUNCTION_ int cucov_read(enum cucov_side side, unsigned char *bits, size_t size) {
  struct cucov_v1_visit visit = {0, bits, size, 0, 0, NULL, 0};
  if ((side != CUCOV_DEVICE && side != CUCOV_HOST) || (size && !bits)) return -1;
  if (size) memset(bits, 0, size);
  return cucov_visit_(&visit, side == CUCOV_DEVICE, side == CUCOV_HOST);
}

CUCOV_FUNCTION_ int cucov_reset(void) {
  struct cucov_v1_visit visit = {1, NULL, 0, 0, 0, NULL, 0};
  return cucov_visit_(&visit, 1, 1);
}

/* ---- Checks at compile time. They sit inside sizeof, where `cucov nvcc` counts no branches. ---- */

#ifdef __cplusplus
template <bool in_range>
struct cucov_v1_check {
  static_assert(in_range, "cucov: the probe number is out of range; it must be below CUCOV_PROBES");
};
#define CUCOV_NUMBER_(...) static_cast<unsigned long long>(__VA_ARGS__)
#define CUCOV_CHECK_(n) \
  sizeof(::cucov_v1_check<(__builtin_constant_p(n) ? CUCOV_NUMBER_(n) < CUCOV_NUMBER_(CUCOV_PROBES) : true)>)
#define CUCOV_DISCARD_(value) static_cast<void>(value)
#else
#define CUCOV_NUMBER_(...) ((unsigned long long)(__VA_ARGS__))
/* A pointer conditional has type int * only if its other arm is an integer constant expression. */
#define CUCOV_IS_CONSTANT_(n) \
  __builtin_types_compatible_p(__typeof__(1 ? (void *)(CUCOV_NUMBER_(n) * 0) : (int *)0), int *)
#define CUCOV_IN_RANGE_(n) __builtin_choose_expr(CUCOV_IS_CONSTANT_(n), CUCOV_NUMBER_(n) < (CUCOV_PROBES), 1)
#define CUCOV_CHECK_(n) sizeof(struct { int cucov_probe_number_is_out_of_range : CUCOV_IN_RANGE_(n); })
#define CUCOV_DISCARD_(value) ((void)(value))
#endif

typedef char cucov_probes_must_be_from_1_to_1048544
    [(CUCOV_PROBES) >= 1 && CUCOV_WORDS_(CUCOV_PROBES) <= CUCOV_V1_MAX_WORDS ? 1 : -1];

#define CUCOV_NAME_DEVICE(probe, name) CUCOV_NAME_(probe, 1, name, __COUNTER__)
#define CUCOV_NAME_HOST(probe, name) CUCOV_NAME_(probe, 2, name, __COUNTER__)
#define CUCOV_NAME(probe, name) CUCOV_NAME_(probe, 3, name, __COUNTER__)
#define CUCOV_JOIN_(a, b) a##b

#ifdef CUCOV_DISABLE

#define CUCOV_HIT(...) CUCOV_DISCARD_(CUCOV_CHECK_((__VA_ARGS__)))
#define CUCOV_NAME_(probe, sides, name, id) \
  typedef char CUCOV_JOIN_(cucov_name_, id)[CUCOV_CHECK_(probe)] __attribute__((unused))

#else

#define CUCOV_HIT(...) (CUCOV_DISCARD_(CUCOV_CHECK_((__VA_ARGS__))), cucov_hit_(CUCOV_NUMBER_(__VA_ARGS__)))

#if defined(__clang__) && __clang_major__ >= 13 && !defined(__CUDACC__)
#define CUCOV_KEEP_ used, retain /* lld collects sections that only __start_ refers to */
#else
#define CUCOV_KEEP_ used
#endif

/* The linker lays an image's names end to end. */
#define CUCOV_NAME_(probe, sides, name, id)                                   \
  static const struct cucov_v1_probe_name CUCOV_JOIN_(cucov_name_, id)        \
      __attribute__((CUCOV_KEEP_, section("cucov_names_v1"), aligned(8))) = { \
          CUCOV_NUMBER_(probe) + 0 * CUCOV_CHECK_(probe), sides, name}

/* ---- Probes on the device ---- */

#ifdef __CUDACC__

template <unsigned words>
struct cucov_v1_array {
  cucov_v1_link link;
  uint32_t ever[words], visible[words];
};

#if defined(__CUDACC_RDC__) && __cplusplus >= 201402L
/* The device linker keeps one instance of a variable template. */
template <unsigned words>
__attribute__((visibility("hidden"))) __device__ cucov_v1_array<words> cucov_hand_v1;
#define CUCOV_ARRAY_ cucov_hand_v1<CUCOV_WORDS_(CUCOV_PROBES)>
#else
__attribute__((unused)) static __device__ cucov_v1_array<CUCOV_WORDS_(CUCOV_PROBES)> cucov_hand_v1;
#define CUCOV_ARRAY_ cucov_hand_v1
#endif

/* The runtime knows a variable by its host address, which two device links in one program would share. */
static __device__ void *cucov_array_address_ = &CUCOV_ARRAY_;

static int cucov_locate_(unsigned long long *array) {
  return cudaMemcpyFromSymbol(array, cucov_array_address_, sizeof *array);
}
#define CUCOV_LOCATE_ cucov_locate_

#ifdef __CUDA_ARCH__
#define CUCOV_ON_DEVICE_ __attribute__((unused)) static __device__ __forceinline__

CUCOV_ON_DEVICE_ unsigned long long cucov_load_afresh_(const unsigned long long *address) {
  return *(const volatile unsigned long long *)address;
}

CUCOV_ON_DEVICE_ uint32_t cucov_bits_of_launch_(unsigned long long cell, uint32_t tag) {
  return (uint32_t)(cell >> 32) == tag ? (uint32_t)cell : 0;
}

/* Adds bits to a launch's cell, last seen holding `old`, and returns those that it lacked. */
CUCOV_ON_DEVICE_ uint32_t cucov_claim_(unsigned long long *cell, unsigned long long old, uint32_t tag,
                                       uint32_t bits) {
  for (;;) {
    uint32_t logged = cucov_bits_of_launch_(old, tag);
    if (!(bits & ~logged)) return 0;
    unsigned long long found = atomicCAS(cell, old, (unsigned long long)tag << 32 | logged | bits);
    if (found == old) return bits & ~logged;
    old = found;
  }
}

/* Of the lanes that came for one word, the first gets all their bits and the others none. A constant probe
 * needs this too, since the compiler may merge the code of two probes. */
CUCOV_ON_DEVICE_ uint32_t cucov_bits_for_first_lane_(uint32_t lanes, const uint32_t *word, uint32_t bit) {
  uint32_t peers = 0, lower_lanes, bits = 0;
#if __CUDA_ARCH__ >= 800
  peers = __match_any_sync(lanes, (unsigned long long)word);
  bits = __reduce_or_sync(peers, bit);
#else /* also sm_52, the default of CUDA 12, which has no match */
#pragma unroll 1
  for (uint32_t rest = lanes; rest; rest &= rest - 1) {
    int lane = __ffs((int)rest) - 1;
    uint32_t its_bit = __shfl_sync(lanes, bit, lane);
    bool is_peer = __shfl_sync(lanes, (uint32_t)(uintptr_t)word, lane) == (uint32_t)(uintptr_t)word;
    peers |= (uint32_t)is_peer << lane;
    bits |= is_peer ? its_bit : 0;
  }
#endif
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
  return peers & lower_lanes ? 0 : bits;
}

/* No thread goes on, perhaps into a fault, before its probe is in the ring. Another launch may take the cell
 * over, so the wait is bounded, and then restores the bit. */
CUCOV_ON_DEVICE_ void cucov_await_(unsigned long long *logged, uint32_t tag, uint32_t bit) {
  unsigned long long found = 0;
#pragma unroll 1
  for (int tries = 0; tries < 2000 && !(cucov_bits_of_launch_(found, tag) & bit); tries++)
    found = cucov_load_afresh_(logged);
  cucov_claim_(logged, found, tag, bit);
}

/* `visible` is tested apart from the launch's cell, so a reset works whatever the collector knows. */
CUCOV_ON_DEVICE_ void cucov_publish_(uint32_t word, uint32_t bit) {
  auto &array = CUCOV_ARRAY_;
  const cucov_v1_link link = array.link;
  cucov_v1_channel *channel = (cucov_v1_channel *)__cvta_global_to_generic(link.channel);
  unsigned long long grid = 0, old = 0, *claimed = nullptr, *logged = nullptr;
  uint32_t visible = array.visible[word], known = visible, tag = 0;
  if (link.channel) {
    asm("mov.u64 %0, %%gridid;" : "=l"(grid));
    tag = (uint32_t)grid + channel->epoch + link.salt;
    uint32_t row = ((uint32_t)grid * CUCOV_V1_LAUNCH_STRIDE + link.first_word) & (CUCOV_V1_TABLE_CELLS - 1);
    claimed = &channel->seen[row + word];
    logged = &channel->logged[row + word];
    old = *logged; /* also a good guess at the other cell */
    known &= cucov_bits_of_launch_(old, tag);
  }
  if (__builtin_expect((known & bit) != 0, 1)) return;

  /* The lanes must not meet again below: after a loop that waits for memory, that can hang the warp. */
  uint32_t bits = cucov_bits_for_first_lane_(__activemask(), &array.visible[word], bit);
  if (bits) {
    /* Loaded before they are needed, so that they arrive during the claim. */
    unsigned long long head = link.channel ? cucov_load_afresh_(&channel->head) : 0;
    unsigned long long limit = link.channel ? cucov_load_afresh_(&channel->limit) : 0;
    uint32_t fresh = link.channel ? cucov_claim_(claimed, old, tag, bits) : bits;
    if (fresh) atomicOr(&array.ever[word], fresh);
    if (bits & ~visible) atomicOr(&array.visible[word], bits);
    if (fresh && link.channel) {
      if (cucov_v1_find_room(link.channel, head, limit)) {
        head = atomicAdd(&channel->head, 1ull);
        cucov_v1_write_entry(channel->ring, channel->ring_shift, head, grid, link.first_word + word, fresh);
      }
      cucov_claim_(logged, old, tag, fresh);
    }
  }
  if (link.channel) cucov_await_(logged, tag, bit);
}
#endif /* __CUDA_ARCH__ */

#define CUCOV_ON_BOTH_SIDES_ __attribute__((unused)) static __host__ __device__ __forceinline__
#else
#define CUCOV_ON_BOTH_SIDES_ CUCOV_FUNCTION_
#define CUCOV_LOCATE_ NULL
#endif /* __CUDACC__ */

/* ---- Probes on the host ---- */

static unsigned char cucov_hits_[(CUCOV_PROBES) + 1];
static unsigned long long cucov_mirror_distance_;

CUCOV_ON_BOTH_SIDES_ void cucov_set_probe_(unsigned long long probe) {
  const unsigned long long count = CUCOV_PROBES;
#ifdef __CUDA_ARCH__
  uint32_t index = probe < count ? (uint32_t)probe : 32 * (CUCOV_WORDS_(CUCOV_PROBES) - 1);
  cucov_publish_(index / 32, 1u << index % 32);
#else
  /* Testing first lets threads share the cache line. */
  unsigned char *hit = &cucov_hits_[probe < count ? probe : count];
  if (__builtin_expect(__atomic_load_n(hit, __ATOMIC_RELAXED) == CUCOV_V1_HIT_BYTE, 1)) return;
  uintptr_t distance = probe < count ? __atomic_load_n(&cucov_mirror_distance_, __ATOMIC_RELAXED) : 0;
  __atomic_store_n((unsigned char *)((uintptr_t)hit + distance), CUCOV_V1_HIT_BYTE, __ATOMIC_RELAXED);
  __atomic_store_n(hit, CUCOV_V1_HIT_BYTE, __ATOMIC_RELAXED);
#endif
}

#if defined(__cplusplus) && __cplusplus >= 201402L && (__GNUC__ >= 9 || __clang_major__ >= 9)
CUCOV_ON_BOTH_SIDES_ constexpr void cucov_hit_(unsigned long long probe) {
  if (!__builtin_is_constant_evaluated()) cucov_set_probe_(probe);
}
#else
#define cucov_hit_ cucov_set_probe_
#endif

/* ---- Joining the process, and leaving it ---- */

#ifdef __cplusplus
extern "C" {
#endif
#define CUCOV_IN_IMAGE_ __attribute__((weak, visibility("hidden")))
extern const struct cucov_v1_probe_name __start_cucov_names_v1[] CUCOV_IN_IMAGE_;
extern const struct cucov_v1_probe_name __stop_cucov_names_v1[] CUCOV_IN_IMAGE_;
extern struct cucov_v1_unit *cucov_units_v1 __attribute__((visibility("hidden")));
#ifdef __cplusplus
}
#endif

/* The image's list, and the note that leads to it. */
#ifndef __CUDA_ARCH__
__asm__(
    ".comm cucov_units_v1, 8, 8\n"
    ".hidden cucov_units_v1\n"
    ".pushsection .note.cucov, \"a\", %note\n"
    ".balign 4\n"
    ".long 8, 4, 1\n"
    ".asciz \"cucov-1\"\n"
    ".long cucov_units_v1 - .\n"
    ".popsection");
#endif

static struct cucov_v1_unit cucov_unit_ = {NULL, cucov_hits_, CUCOV_PROBES, CUCOV_LOCATE_};
static struct cucov_v1_object cucov_object_ = {
    CUCOV_V1_LAYOUT,        CUCOV_V1_OBJECT_HAND, cucov_hits_, CUCOV_PROBES, NULL, 0, NULL, 0, NULL,
    &cucov_mirror_distance_};
static void (*cucov_detach_)(const struct cucov_v1_object *);

static void cucov_push_(struct cucov_v1_unit **list, struct cucov_v1_unit *unit) {
  unit->next = __atomic_load_n(list, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(list, &unit->next, unit, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
  }
}

/* The image's names need handing over only once, by a unit with room for them all. */
static void cucov_take_names_(void) {
  for (const struct cucov_v1_unit *unit = cucov_units_v1; unit; unit = unit->next)
    if (unit->probe_count >= cucov_unit_.probe_count) return;
  cucov_object_.names = __start_cucov_names_v1;
  cucov_object_.name_count =
      ((uintptr_t)__stop_cucov_names_v1 - (uintptr_t)__start_cucov_names_v1) / sizeof *cucov_object_.names;
}

/* The priority puts this before the program's constructors, and cucov_leave_ after its destructors. */
__attribute__((constructor(101))) static void cucov_join_(void) {
  int saved_errno = errno;
  void (*attach)(const struct cucov_v1_object *);
  cucov_take_names_();
  cucov_push_(&cucov_units_v1, &cucov_unit_);
  if (cucov_find_in_collector_("cucov_attach", &attach) &&
      cucov_find_in_collector_("cucov_detach", &cucov_detach_))
    attach(&cucov_object_);
  errno = saved_errno;
}

/* The first image is the program. It keeps a library's host probes for cucov_read after dlclose. */
static int cucov_bequeath_(struct cucov_v1_image *program, size_t size, void *data) {
  struct cucov_v1_unit **list = cucov_list_of_(program);
  size_t first = 0;
  (void)size, (void)data;
  if (!list || list == &cucov_units_v1) return 1;
  while (first < sizeof cucov_hits_ && !__atomic_load_n(&cucov_hits_[first], __ATOMIC_RELAXED)) first++;
  if (first == sizeof cucov_hits_) return 1;
  struct cucov_v1_unit *heir = (struct cucov_v1_unit *)calloc(1, sizeof *heir + sizeof cucov_hits_);
  if (!heir) return 1;
  heir->hits = (unsigned char *)(heir + 1);
  heir->probe_count = cucov_unit_.probe_count;
  for (size_t i = first; i < sizeof cucov_hits_; i++)
    heir->hits[i] = __atomic_load_n(&cucov_hits_[i], __ATOMIC_RELAXED);
  cucov_push_(list, heir);
  return 1;
}

__attribute__((destructor(101))) static void cucov_leave_(void) {
  int saved_errno = errno;
  if (cucov_detach_) cucov_detach_(&cucov_object_);
  cucov_each_image_(cucov_bequeath_, NULL);
  errno = saved_errno;
}

#endif /* CUCOV_DISABLE */

#pragma GCC diagnostic pop

#endif /* CUCOV_H */
