#include <stdlib.h>
#include <string.h>

#include "store/journal/ring.h"
#include "tests/unit.h"

enum { SHIFT = 4, SIZE = 1 << SHIFT, SPARE = 4 };

static struct cucov_entry entries[SIZE];
static struct cucov_control control;

static struct ring new_ring(void) {
  memset(entries, 0, sizeof entries);
  control = (struct cucov_control){.limit = SIZE - SPARE};
  return (struct ring){.entries = entries, .control = &control, .shift = SHIFT, .spare = SPARE};
}

static uint64_t lap(uint64_t position) {
  return (position / SIZE + 1) % 256 << 56;
}

static void put(uint64_t position) {
  entries[position % SIZE] =
      (struct cucov_entry){lap(position) | position, lap(position) | UINT64_C(7) << 32 | 1};
}

/* The positions read, as a set. */
static uint64_t pass(struct ring *ring, bool thorough) {
  uint64_t found = 0;
  struct logged entry;
  for (ring_begin(ring, thorough); ring_read(ring, &entry, 1); found |= UINT64_C(1) << entry.position % 64) {
    assert_int_equal(entry.who, entry.position);
    assert_int_equal(entry.word, 7);
    ring_release(ring, &entry, 1);
  }
  return found;
}

TEST(an_entry_needs_both_halves) {
  struct ring ring = new_ring();
  entries[0].who = lap(0);
  assert_int_equal(pass(&ring, true), 0);
  put(0);
  assert_int_equal(pass(&ring, false), 1);
}

TEST(only_a_thorough_pass_reads_past_a_hole_and_nothing_is_read_twice) {
  struct ring ring = new_ring();
  put(0), put(1 + SPARE);
  assert_int_equal(pass(&ring, false), 1);
  assert_int_equal(pass(&ring, true), 1 << (1 + SPARE));
  assert_int_equal(control.limit, 1 + SIZE - SPARE);
  for (int position = 1; position <= SPARE; position++) put(position);
  assert_int_equal(pass(&ring, false), 0x1E);
  assert_int_equal(control.limit, 2 + SIZE);
}

TEST(stalling_writers_lose_nothing_over_hundreds_of_laps) {
  struct ring ring = new_ring();
  uint64_t head = 0, stalled[SPARE], written = 0, read = 0;
  unsigned seed = 1, count = 0;
  for (int step = 0; step < 100000; step++) {
    int choice = rand_r(&seed);
    if (choice % 5 < 2 && count < SPARE && head < control.limit) {
      stalled[count++] = head++;
    } else if (choice % 5 < 4 && count) {
      unsigned which = choice / 5 % count;
      put(stalled[which]);
      stalled[which] = stalled[--count];
      written++;
    } else {
      bool thorough = choice / 5 % 2;
      read += __builtin_popcountll(pass(&ring, thorough));
      if (thorough) assert_int_equal(read, written);
    }
  }
  assert_true(head > 256 * SIZE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_entry_needs_both_halves),
      cmocka_unit_test(only_a_thorough_pass_reads_past_a_hole_and_nothing_is_read_twice),
      cmocka_unit_test(stalling_writers_lose_nothing_over_hundreds_of_laps)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
