/* cucov doctor BINARY: which units have probes, and for which architectures. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/carried_notes.h"
#include "cli/commands/doctor.h"
#include "common/binary/notes.h"
#include "common/must.h"

typedef LIST(struct notes) unit_list;

static int compare_units(const void *left, const void *right) {
  const struct notes *a = left, *b = right;
  int order = strcmp(a->source, b->source);
  if (!order) order = strverscmp(a->arch, b->arch);
  return order ? order : (a->id > b->id) - (a->id < b->id);
}

static void decode_units(struct checkup *checkup, const blob_list *blobs, unit_list *units) {
  for (size_t i = 0; i < blobs->count; i++) {
    struct notes notes;
    struct error error;
    if (notes_decode(&blobs->items[i], &notes, &error))
      LIST_ADD(units, notes);
    else
      doctor_say(checkup, VERDICT_FIX, "unit", "%s", error.message);
    const char *rebuild = notes_need_rebuild(&blobs->items[i]);
    if (rebuild) doctor_say(checkup, VERDICT_FIX, "unit", "%s", rebuild);
  }
  if (units->count) qsort(units->items, units->count, sizeof *units->items, compare_units);
}

static void describe_gaps(struct checkup *checkup, const struct notes *unit, const char *target) {
  size_t unmeasured = 0;
  const char *cause = NULL;
  for (size_t i = 0; i < unit->site_count; i++) {
    if (unit->sites[i].kind != SITE_LINE || !unit->sites[i].cause) continue;
    if (!unmeasured++) cause = unit->sites[i].cause;
  }
  if (unmeasured)
    doctor_say(checkup, VERDICT_NOTE, "unit", "%s, %s: unmeasured statements: %zu; the first: %s",
               unit->source, target, unmeasured, cause);
  for (size_t i = 0; i < unit->problem_count; i++)
    doctor_say(checkup, VERDICT_NOTE, "unit", "%s, %s: %s", unit->source, target, unit->problems[i]);
}

/* Takes the targets of one source file. */
static void describe_source(struct checkup *checkup, const struct notes *units, size_t count) {
  long oldest_arch = 0;
  size_t site_count = 0;
  for (const struct notes *unit = units; unit < units + count; unit++) {
    if (unit > units && unit->id == unit[-1].id) continue;
    const char *target = unit->side == SIDE_HOST ? "host" : unit->arch;
    doctor_say(checkup, VERDICT_OK, "unit", "%s, %s: %u probe%s at level %s%s", unit->source, target,
               unit->probe_count, unit->probe_count == 1 ? "" : "s", level_name(unit->level),
               unit->eager ? ", eager" : "");
    describe_gaps(checkup, unit, target);
    site_count += unit->site_count;
    if (!oldest_arch && !strncmp(unit->arch, "sm_", 3)) oldest_arch = strtol(unit->arch + 3, NULL, 10);
  }
  if (!site_count)
    doctor_say(checkup, VERDICT_NOTE, "unit", "%s has no code to measure; if it should, see CUCOV_INCLUDE",
               units->source);
  if (checkup->newest_arch && oldest_arch > checkup->newest_arch)
    doctor_say(checkup, VERDICT_FIX, "unit", "%s cannot run on a GPU here; build it with -arch=sm_%d",
               units->source, checkup->newest_arch);
}

/* Counts the ELF notes that cucov.h leaves, one for each file that includes it. */
static size_t count_header_units(const char *bytes, size_t size) {
  char note[20] = {8, 0, 0, 0, 4, 0, 0, 0, 1};
  memcpy(note + 12, "cucov-1", 8); /* put together here, or cucov would find it in itself */
  size_t count = 0;
  for (const char *at = bytes; (at = memmem(at, bytes + size - at, note, sizeof note)); at++) count++;
  return count;
}

static void describe(struct checkup *checkup, const char *path, const char *bytes, size_t size) {
  unit_list units = {0};
  blob_list blobs = carried_notes(path, bytes, size);
  decode_units(checkup, &blobs, &units);
  size_t by_hand = count_header_units(bytes, size);
  for (size_t first = 0, end = 0; first < units.count; first = end) {
    while (end < units.count && !strcmp(units.items[end].source, units.items[first].source)) end++;
    describe_source(checkup, &units.items[first], end - first);
  }
  if (by_hand)
    doctor_say(checkup, VERDICT_OK, "binary", "%zu file%s of %s can set probes with CUCOV_HIT", by_hand,
               by_hand == 1 ? "" : "s", path);
  if (!blobs.count && !by_hand)
    doctor_say(checkup, VERDICT_FIX, "binary",
               "%s has no probes; build it with \"cucov nvcc\", or name the library that holds its kernels",
               path);
  for (size_t i = 0; i < units.count; i++) notes_free(&units.items[i]);
  free(units.items);
  carried_notes_free(&blobs);
}

static bool describe_descriptor(struct checkup *checkup, const char *path, int file, struct error *error) {
  struct stat status;
  if (fstat(file, &status) || !S_ISREG(status.st_mode) || !status.st_size)
    return failure(error, "%s is no program, library or object", path);
  void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) return failure(error, "cannot read %s: %s", path, strerror(errno));
  describe(checkup, path, bytes, status.st_size);
  munmap(bytes, status.st_size);
  return true;
}

bool doctor_check_binary(struct checkup *checkup, const char *path, struct error *error) {
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return failure(error, "cannot read %s: %s", path, strerror(errno));
  bool described = describe_descriptor(checkup, path, file, error);
  close(file);
  return described;
}
