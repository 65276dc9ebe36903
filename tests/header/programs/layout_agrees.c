/* Compiles only if cucov.h's copy of the shared layout agrees with device/layout.h. */
#include "device/cucov.h"
#include "device/layout.h"

#define SAME(a, b) _Static_assert((a) == (b), #a " differs from " #b)
#define SAME_FIELD(type, field)                                                        \
  SAME(offsetof(struct cucov_v1_##type, field), offsetof(struct cucov_##type, field)); \
  SAME(sizeof((struct cucov_v1_##type *)0)->field, sizeof((struct cucov_##type *)0)->field)
#define SAME_SIZE(type) SAME(sizeof(struct cucov_v1_##type), sizeof(struct cucov_##type))

SAME(CUCOV_V1_LAYOUT, CUCOV_LAYOUT);
SAME(CUCOV_V1_OBJECT_HAND, CUCOV_OBJECT_HAND);
SAME(CUCOV_V1_HIT_VISIBLE, CUCOV_HIT_VISIBLE);
SAME(CUCOV_V1_HIT_BYTE, CUCOV_HIT_BYTE);
SAME(CUCOV_V1_MAX_WORDS, CUCOV_MAX_WORDS);
SAME(CUCOV_V1_TABLE_CELLS, CUCOV_TABLE_CELLS);
SAME(CUCOV_V1_LAUNCH_STRIDE, CUCOV_LAUNCH_STRIDE);

SAME_SIZE(link);
SAME_FIELD(link, channel);
SAME_FIELD(link, first_word);
SAME_FIELD(link, salt);

SAME_FIELD(channel, epoch);
SAME_FIELD(channel, ring_shift);
SAME_FIELD(channel, ring);
SAME_FIELD(channel, control);
SAME_FIELD(channel, head);
SAME_FIELD(channel, limit);
SAME_FIELD(channel, dropped);
SAME_FIELD(channel, seen);
SAME_FIELD(channel, logged);

SAME_FIELD(control, limit);
SAME_FIELD(control, dropped);

/* cucov_append_ writes an entry as two 64-bit halves. */
SAME(sizeof(struct cucov_entry), 16);
SAME(offsetof(struct cucov_entry, what), 8);

SAME_SIZE(probe_name);
SAME_FIELD(probe_name, probe);
SAME_FIELD(probe_name, sides);
SAME_FIELD(probe_name, name);

SAME_SIZE(object);
SAME_FIELD(object, layout);
SAME_FIELD(object, kind);
SAME_FIELD(object, hits);
SAME_FIELD(object, probe_count);
SAME_FIELD(object, notes);
SAME_FIELD(object, notes_size);
SAME_FIELD(object, names);
SAME_FIELD(object, name_count);
SAME_FIELD(object, problem);

int main(void) {
  puts(CUCOV_HAND_NAME);
  return 0;
}
