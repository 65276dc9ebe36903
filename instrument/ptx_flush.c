#include "instrument/ptx_flush.h"

#include <stdio.h>

#include "device/layout.h"
#include "instrument/snippets.h"

extern const char embedded_flush_ptx[];

static void add_piece(struct buffer *out, const struct flush *flush, const char *name, uint32_t word,
                      const char *bits) {
  word += flush->first_word;
  const struct snippet_value values[] = {
      {"unit", flush->unit, 0},
      {"bits", bits, 0},
      {"word", NULL, word},
      {"words", NULL, flush->word_count},
      {"end_word", NULL, flush->first_word + flush->word_count},
      {"ever", NULL, sizeof(struct cucov_link) + word * sizeof(uint32_t)},
      {"link_size", NULL, sizeof(struct cucov_link)},
      {"stride", NULL, CUCOV_LAUNCH_STRIDE},
      {"cell_mask", NULL, CUCOV_TABLE_CELLS - 1},
      {"epoch", NULL, offsetof(struct cucov_channel, epoch)},
      {"ring_shift", NULL, offsetof(struct cucov_channel, ring_shift)},
      {"ring", NULL, offsetof(struct cucov_channel, ring)},
      {"control", NULL, offsetof(struct cucov_channel, control)},
      {"head", NULL, offsetof(struct cucov_channel, head)},
      {"limit", NULL, offsetof(struct cucov_channel, limit)},
      {"dropped", NULL, offsetof(struct cucov_channel, dropped)},
      {"seen", NULL, offsetof(struct cucov_channel, seen)},
      {"nearby", NULL, offsetof(struct cucov_channel, seen_nearby)},
      {"logged", NULL, offsetof(struct cucov_channel, logged)},
      {"control_dropped", NULL, offsetof(struct cucov_control, dropped)},
      {0},
  };
  snippet_add(out, embedded_flush_ptx, name, values);
}

static void add_once(struct buffer *out, const struct flush *flush, const char *name) {
  add_piece(out, flush, name, 0, "");
}

static void add_for_each_word(struct buffer *out, const struct flush *flush, const char *name) {
  for (uint32_t word = 0; word < flush->word_count; word++) {
    char bits[sizeof FLUSH_BITS + 10];
    snprintf(bits, sizeof bits, "%s%u", FLUSH_BITS, word);
    add_piece(out, flush, name, word, bits);
  }
}

static const char *way_to_gather(const struct flush *flush) {
  return flush->target >= 80 ? "gather_word" : "gather_word_before_sm_80";
}

void flush_add_registers(struct buffer *out, const struct flush *flush) {
  add_once(out, flush, "registers");
}

void flush_add_start(struct buffer *out, const struct flush *flush) {
  for (uint32_t word = 0; word < flush->word_count; word++)
    buffer_printf(out, "mov.b32 %s%u, 0;\n", FLUSH_BITS, word);
  if (flush->loads_link_early) add_once(out, flush, "load_link");
}

void flush_add(struct buffer *out, const struct flush *flush) {
  if (!flush->loads_link_early) add_once(out, flush, "load_link");
  add_once(out, flush, "begin");
  add_once(out, flush, "test_linked");
  add_for_each_word(out, flush, "test_linked_word");
  add_once(out, flush, "test_unlinked");
  add_for_each_word(out, flush, "test_unlinked_word");
  add_once(out, flush, "tested");
  add_for_each_word(out, flush, way_to_gather(flush));
  add_once(out, flush, "share_out");
  add_for_each_word(out, flush, "choose_word");
  add_once(out, flush, "find_cells");
  if (flush->is_kernel) add_once(out, flush, "shortcut");
  add_once(out, flush, "publish");
  add_once(out, flush, "end");
}

void flush_add_eager(struct buffer *out, const struct flush *flush, uint32_t word) {
  add_once(out, flush, "load_link");
  add_once(out, flush, "begin");
  add_piece(out, flush, "eager_test", word, FLUSH_VALUE);
  add_piece(out, flush, way_to_gather(flush), word, FLUSH_VALUE);
  add_piece(out, flush, "eager_publish", word, FLUSH_VALUE);
}
