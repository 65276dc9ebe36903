#include "instrument/lower/flush.h"

#include <stdio.h>
#include <string.h>

#include "device/layout.h"
#include "instrument/base/snippets.h"

extern const char embedded_flush_ptx[];

static void add_piece(struct buffer *out, const struct flush *flush, const char *name, uint32_t word,
                      const char *bits) {
  word += flush->first_word;
  const struct snippet_value values[] = {
      {"unit", flush->unit, 0},
      {"gate", flush->gate, 0},
      {"bits", bits, 0},
      {"word", NULL, word},
      {"words", NULL, flush->word_count},
      {"bytes", NULL, flush->word_count * sizeof(uint32_t)},
      {"function", CUCOV_FLUSH_PREFIX, 0},
      {"end_word", NULL, flush->first_word + flush->word_count},
      {"failure_word", NULL, flush->failure_word},
      {"ever", NULL, sizeof(struct cucov_link) + word * sizeof(uint32_t)},
      {"late", NULL, sizeof(struct cucov_link) + flush->late_word * sizeof(uint32_t)},
      {"link_size", NULL, sizeof(struct cucov_link)},
      {"stride", NULL, CUCOV_LAUNCH_STRIDE},
      {"cell_mask", NULL, CUCOV_TABLE_CELLS - 1},
      {"epoch", NULL, offsetof(struct cucov_channel, epoch)},
      {"ring_shift", NULL, offsetof(struct cucov_channel, ring_shift)},
      {"ring", NULL, offsetof(struct cucov_channel, ring)},
      {"control", NULL, offsetof(struct cucov_channel, control)},
      {"has_room", NULL, offsetof(struct cucov_channel, has_room)},
      {"unchecked_words", NULL, CUCOV_UNCHECKED_WORDS},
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

struct bits_name {
  char text[sizeof FLUSH_BITS + 10];
};

static struct bits_name name_of_bits(uint32_t word) {
  struct bits_name name;
  snprintf(name.text, sizeof name.text, "%s%u", FLUSH_BITS, word);
  return name;
}

static void add_for_each_word(struct buffer *out, const struct flush *flush, const char *name) {
  for (uint32_t word = 0; word < flush->word_count; word++)
    add_piece(out, flush, name, word, name_of_bits(word).text);
}

static const char *way_to_gather(const struct flush *flush) {
  return flush->target >= 80 ? "gather_word" : "gather_word_before_sm_80";
}

void flush_add_registers(struct buffer *out, const struct flush *flush) {
  add_once(out, flush, "registers");
}

void flush_add_clearing(struct buffer *out, const struct flush *flush) {
  for (uint32_t word = 0; word < flush->word_count; word++)
    buffer_printf(out, "mov.b32 %s%u, 0;\n", FLUSH_BITS, word);
}

void flush_add_start(struct buffer *out, const struct flush *flush) {
  flush_add_clearing(out, flush);
  if (flush->loads_link_early) add_once(out, flush, "load_link");
}

void flush_add_gate(struct buffer *out, const struct flush *flush, bool is_for_block) {
  add_once(out, flush, is_for_block ? "gate_for_block" : "gate_for_warp");
}

void flush_add_opener(struct buffer *out, const struct flush *flush, const uint32_t *needed) {
  add_once(out, flush, "opener_begin");
  for (uint32_t word = 0; word < flush->word_count; word++) {
    char mask[sizeof "4294967295"];
    snprintf(mask, sizeof mask, "%u", needed[word]);
    if (needed[word]) add_piece(out, flush, "opener_word", word, mask);
  }
  add_once(out, flush, "opener_end");
}

void flush_declare_gate(struct buffer *out, const struct flush *flush) {
  add_once(out, flush, "gate_declaration");
}

void flush_add_return_labels(struct buffer *out, const struct flush *flush) {
  if (flush->gate) {
    buffer_add_text(out, FLUSH_LIGHT_LABEL ":\n");
    add_once(out, flush, "light_return");
    add_for_each_word(out, flush, "light_return_word");
    add_once(out, flush, "light_return_end");
  }
  buffer_add_text(out, FLUSH_LABEL ":\n");
  if (flush->gate) add_once(out, flush, "full_return");
}

static void add_lean(struct buffer *out, const struct flush *flush) {
  add_once(out, flush, "lean_begin");
  add_for_each_word(out, flush, "choose_word");
  add_once(out, flush, "lean_publish");
  if (flush->word_count > 1) add_once(out, flush, "repeat");
  add_once(out, flush, "end");
}

static void add_fast(struct buffer *out, const struct flush *flush) {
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
  if (flush->is_kernel && flush->gate) add_once(out, flush, "no_shortcut_if_wide");
  if (flush->is_kernel) add_once(out, flush, "shortcut");
  add_once(out, flush, "publish");
  if (flush->late_word) add_once(out, flush, "note_if_late");
  add_once(out, flush, "word_done");
  add_once(out, flush, "end");
}

void flush_add(struct buffer *out, const struct flush *flush) {
  (flush->is_lean ? add_lean : add_fast)(out, flush);
}

/* The registers that one call hands back. More would go through the stack. */
enum { MAX_KEPT_WORDS = 12 };
struct kept {
  struct buffer stores, loads;
  uint32_t word_count;
};

static void keep(struct kept *kept, struct span name, unsigned width) {
  uint32_t word_count = kept->word_count + (width + 31) / 32;
  if (word_count > MAX_KEPT_WORDS) return;
  buffer_printf(&kept->stores, "st.param.b%u [cucov_kept + %u], %.*s;\n", width, 4 * kept->word_count,
                SPAN(name));
  buffer_printf(&kept->loads, "ld.param.b%u %.*s, [cucov_back + %u];\n", width, SPAN(name),
                4 * kept->word_count);
  kept->word_count = word_count;
}

/* cicc names its registers by their types. The widest go first, so that all are aligned. */
static void keep_passed(struct kept *kept, struct span passed) {
  static const struct {
    const char *prefix;
    unsigned width;
  } kinds[] = {{"%rd", 64}, {"%fd", 64}, {"%r", 32}, {"%f", 32}, {"%rs", 16}};
  for (size_t i = 0; i < LENGTH(kinds); i++) {
    size_t length = strlen(kinds[i].prefix);
    for (struct span rest = passed, word; (word = ptx_next_word(&rest)).size;)
      if (word.size > length && !strncmp(word.bytes, kinds[i].prefix, length) &&
          strspn(word.bytes + length, "0123456789") == word.size - length)
        keep(kept, word, kinds[i].width);
  }
}

uint32_t flush_add_calls(struct buffer *out, const struct flush *flush, struct span passed) {
  uint32_t set = 0;
  for (uint32_t word = 0; word < flush->word_count; word++) {
    struct kept kept = {0};
    keep_passed(&kept, passed);
    for (uint32_t later = word + 1; later < flush->word_count; later++) {
      struct bits_name name = name_of_bits(later);
      keep(&kept, (struct span){name.text, strlen(name.text)}, 32);
    }
    struct flush call = *flush;
    call.word_count = kept.word_count ? kept.word_count : 1;
    set |= 1U << call.word_count;
    add_once(out, &call, "call_begin");
    buffer_add_text(out, buffer_text(&kept.stores));
    add_piece(out, &call, "call", word, name_of_bits(word).text);
    buffer_printf(out, "%s}\n", buffer_text(&kept.loads));
    out->failed |= kept.stores.failed || kept.loads.failed;
    buffer_free(&kept.stores);
    buffer_free(&kept.loads);
  }
  return set;
}

static void add_eager_body(struct buffer *out, const struct flush *flush, bool is_shared) {
  add_once(out, flush, "load_link");
  add_once(out, flush, "begin");
  add_piece(out, flush, "eager_test", 0, FLUSH_VALUE);
  if (is_shared) add_once(out, flush, "eager_match");
  add_piece(out, flush, way_to_gather(flush), 0, FLUSH_VALUE);
  add_piece(out, flush, "eager_publish", 0, FLUSH_VALUE);
}

void flush_add_functions(struct buffer *out, const struct flush *flush, uint32_t set) {
  if (set & FLUSH_EAGER_FUNCTION) {
    add_once(out, flush, "eager_function_begin");
    if (flush->is_relocatable) add_once(out, flush, "eager_function_cap");
    add_eager_body(out, flush, true);
    add_once(out, flush, "function_end");
  }
  for (set &= ~FLUSH_EAGER_FUNCTION; set; set &= set - 1) {
    struct flush function = {flush->unit, .target = flush->target,
                             .word_count = (uint32_t)__builtin_ctz(set)};
    add_once(out, &function, "function_begin");
    add_for_each_word(out, &function, "function_take_word");
    add_once(out, &function, "function_publish");
    add_for_each_word(out, &function, "function_give_word");
    add_once(out, &function, "function_end");
  }
}

void flush_add_last(struct buffer *out, const struct flush *flush, struct span guard) {
  if (guard.size) buffer_printf(out, "{\n%.*s bra %%FAILS;\nbra %%GOES_ON;\n%%FAILS:\n", SPAN(guard));
  add_once(out, flush, "lean_begin");
  add_for_each_word(out, flush, "choose_word");
  add_once(out, flush, "last_publish");
  if (guard.size) buffer_add_text(out, "%GOES_ON:\n}\n");
}

void flush_add_trap(struct buffer *out, const struct flush *flush) {
  buffer_add_text(out, FLUSH_TRAP_LABEL ":\n");
  flush_add_last(out, flush, (struct span){0});
  buffer_add_text(out, "trap;\n");
}

void flush_add_assert(struct buffer *out, const struct flush *flush) {
  buffer_add_text(out, FLUSH_ASSERT_LABEL ":\n");
  flush_add_last(out, flush, (struct span){0});
  add_once(out, flush, "assert");
}

void flush_add_assert_argument(struct buffer *out, uint32_t number, struct span value) {
  enum { LINE = 2 };
  if (number == LINE)
    buffer_printf(out, "mov.b32 %%cucov_line, %.*s;", SPAN(value));
  else
    buffer_printf(out, "mov.b64 %%cucov_argument%u, %.*s;", number, SPAN(value));
}

void flush_add_eager(struct buffer *out, const struct flush *flush, uint32_t word) {
  add_piece(out, flush, flush->calls_eagerly ? "eager_call" : "eager_inline", word, FLUSH_VALUE);
  if (!flush->calls_eagerly) add_eager_body(out, flush, false);
}
