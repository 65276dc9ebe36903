/* Lowering must keep the meaning of any code that stores probes, whatever its flow. */
#include <stdio.h>

#include "instrument/lower/lower.h"
#include "tests/instrument/lower/machine.h"
#include "tests/unit.h"

enum { CARRIERS = 3, MAX_INPUTS = 200, THREADS = 24 };

struct writer {
  struct buffer text;
  uint32_t state;
  unsigned values, predicates; /* each is set in one place; the last few are used */
};

static unsigned below(struct writer *w, unsigned limit) {
  return next_random(&w->state) % limit;
}

static unsigned recent(struct writer *w, unsigned count) {
  return count - below(w, count < 4 ? count : 4);
}

static void add_source(struct writer *w) {
  unsigned kind = below(w, 8);
  if (kind < 3)
    buffer_printf(&w->text, ", %u", 1U << below(w, 32) | (below(w, 3) ? 0 : 1U << below(w, 32)));
  else if (kind < 5)
    buffer_printf(&w->text, ", %%c%u", below(w, CARRIERS));
  else
    buffer_printf(&w->text, ", %%r%u", recent(w, w->values));
}

/* It may set an earlier one again, as the two sides of an || do. */
static void add_predicate(struct writer *w) {
  if (w->predicates && !below(w, 6)) {
    buffer_printf(&w->text, "and.b32 %%x, %%clock, 1;\nsetp.eq.s32 %%p%u, %%x, 0;\n",
                  recent(w, w->predicates));
    return;
  }
  unsigned p = ++w->predicates;
  if (p > 1 && !below(w, 5)) {
    buffer_printf(&w->text, "not.pred %%p%u, %%p%u;\n", p, recent(w, p - 1));
    return;
  }
  buffer_printf(&w->text, "and.b32 %%x%u, %%clock, 1;\nsetp.eq.s32 %%p%u, %%x%u, 0;\n", p, p, p);
  if (!below(w, 4)) buffer_printf(&w->text, "setp.ne.s32 %%p%u, %%x%u, 0;\n", ++w->predicates, p);
}

static void add_calculation(struct writer *w) {
  static const char *const opcodes[] = {"or",   "or",   "or",  "or",  "selp", "selp", "selp",
                                        "selp", "selp", "mov", "mov", "add",  "and",  "xor"};
  const char *opcode = opcodes[below(w, LENGTH(opcodes))];
  bool sets_carrier = !below(w, 3);
  unsigned result = sets_carrier ? below(w, CARRIERS) : w->values + 1;
  buffer_printf(&w->text, "%s.b32 %%%c%u", opcode, sets_carrier ? 'c' : 'r', result);
  if (sets_carrier && *opcode == 'o')
    buffer_printf(&w->text, ", %%c%u", result);
  else
    add_source(w);
  if (*opcode != 'm') add_source(w);
  if (*opcode == 's') buffer_printf(&w->text, ", %%p%u", recent(w, w->predicates));
  buffer_add_text(&w->text, ";\n");
  w->values += !sets_carrier;
}

static void add_store(struct writer *w) {
  unsigned offset = below(w, 2) * PROBE_VARIABLE_STRIDE;
  if (below(w, 8)) {
    buffer_printf(&w->text, "st.shared.u32 [" PROBE_VARIABLE "+%u]", offset);
  } else {
    buffer_printf(&w->text, "selp.b32 %%a, %%base, %%next, %%p%u;\n", recent(w, w->predicates));
    buffer_printf(&w->text, "st.shared.u32 [%%a+%u]", offset);
  }
  add_source(w);
  buffer_add_text(&w->text, ";\n");
}

/* The compiler takes inline PTX to go on. */
static void add_inline_trap(struct writer *w) {
  buffer_add_text(&w->text, "// begin inline asm\n");
  if (below(w, 4)) buffer_printf(&w->text, "@%%p%u ", recent(w, w->predicates));
  buffer_add_text(&w->text, "trap;\n// end inline asm\n");
}

/* Each block reads an input, so that every loop runs out of them. */
static void add_block(struct writer *w, unsigned number, unsigned count) {
  buffer_printf(&w->text, "B%u:\nmov.b32 %%tick, %%clock;\n", number);
  for (unsigned i = below(w, 7); i; i--) {
    if (!below(w, 25)) add_inline_trap(w);
    unsigned kind = below(w, 10);
    (kind < 3 ? add_predicate : kind < 8 ? add_calculation : add_store)(w);
  }
  unsigned kind = below(w, 20);
  unsigned target = kind < 3 ? below(w, number + 1) : number + 1 + below(w, count - number);
  if (kind < 13) {
    if (below(w, 2)) add_predicate(w);
    buffer_printf(&w->text, "@%s%%p%u bra B%u;\n", below(w, 4) ? "" : "!", recent(w, w->predicates), target);
  }
  if (kind == 12) buffer_add_text(&w->text, below(w, 2) ? "ret;\n" : "trap;\n");
  if (kind == 11) buffer_printf(&w->text, "bra.uni B%u;\n", number + 1 + below(w, count - number));
}

/* Its light body is empty, or else starts at any block. */
static struct buffer write_program(uint32_t seed, bool has_light_code) {
  struct writer w = {.state = seed * 2654435761U, .values = 1};
  buffer_add_text(&w.text,
                  ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k()\n{\n"
                  "mov.u32 %base, " PROBE_VARIABLE
                  ";\nadd.s32 %next, %base, 64;\n"
                  "ld.shared.u32 %r1, [%base];\n");
  for (unsigned i = 0; i < CARRIERS; i++) buffer_printf(&w.text, "mov.b32 %%c%u, %%r1;\n", i);
  add_predicate(&w);
  unsigned count = 1 + below(&w, 10);
  for (unsigned i = 0; i < count; i++) {
    if (has_light_code && i == seed / 6 % count) buffer_add_text(&w.text, LIGHT_BODY_LABEL ":\n");
    add_block(&w, i, count);
  }
  buffer_printf(&w.text, "B%u:\n", count);
  for (unsigned i = 0; i < CARRIERS; i++)
    if (below(&w, 4))
      buffer_printf(&w.text, "st.shared.u32 [" PROBE_VARIABLE "+%u], %%c%u;\n", i / 2 * PROBE_VARIABLE_STRIDE,
                    i);
  buffer_add_text(&w.text, has_light_code ? "ret;\n}\n" : "ret;\n" LIGHT_BODY_LABEL ":\nret;\n}\n");
  return w.text;
}

static void read_probes(struct machine *machine, const struct lowering *lowering) {
  static const char *const names[] = {FLUSH_BITS "0", FLUSH_BITS "1", FLUSH_BITS "2", FLUSH_BITS "3",
                                      FLUSH_BITS "4", FLUSH_BITS "5", FLUSH_BITS "6", FLUSH_BITS "7",
                                      FLUSH_BITS "8", FLUSH_BITS "9"};
  for (size_t i = 0; i < lowering->mappings.count; i++) {
    struct bit_mapping meaning = lowering->mappings.items[i];
    const char *name = names[meaning.bit / 32];
    if (*machine_register(machine, (struct span){name, strlen(name)}) >> meaning.bit % 32 & 1)
      machine->words[meaning.probe / 32] |= 1U << meaning.probe % 32;
  }
}

/* Returns how many threads were compared. They may leave the probes in `spared` unset. */
static unsigned compare_threads(uint32_t seed, const struct lowering *lowering, const struct ptx *lowered,
                                uint32_t spared) {
  unsigned compared = 0;
  for (uint32_t thread = 0; thread < THREADS && lowering->word_count <= 10; thread++) {
    struct machine before = {.input = thread * 77777 + seed};
    struct machine after = before;
    machine_run(&before, lowering->ptx->functions.items, MAX_INPUTS);
    machine_run(&after, lowered->functions.items, MAX_INPUTS);
    assert_int_equal(before.reported, after.reported);
    assert_memory_equal(after.words, (uint32_t[MACHINE_WORDS]){0}, sizeof after.words);
    read_probes(&after, lowering);
    for (size_t word = 0; word < MACHINE_WORDS; word++) after.words[word] |= before.words[word] & spared;
    bool counts = before.reported && !before.used_unset;
    if (counts && memcmp(before.words, after.words, sizeof after.words) != 0) {
      fputs(lowering->ptx->text, stderr);
      fail_msg("seed %u, thread %u: %x %x, not %x %x", seed, thread, after.words[0], after.words[1],
               before.words[0], before.words[1]);
    }
    compared += counts;
    map_free(&before.numbers);
    map_free(&after.numbers);
  }
  return compared;
}

/* Each probe has one bit, and the gate waits for just those of the awaited ones. */
static void check_bits_of_two_bodies(const struct lowering *lowering) {
  EACH(mapping, &lowering->mappings) {
    assert_true(mapping == lowering->mappings.items || mapping[-1].probe != mapping->probe);
    assert_int_equal(lowering->plans->gate_bits.items[mapping->bit / 32] >> mapping->bit % 32 & 1,
                     lowering->awaited[0][mapping->probe]);
  }
}

static unsigned check_program(uint32_t seed) {
  bool has_light_code = seed % 6 == 0;
  struct buffer text = write_program(seed, has_light_code);
  struct buffer lowered_text = {0};
  struct ptx ptx;
  struct ptx lowered;
  struct lowering lowering;
  struct error error;
  assert_true(ptx_read(text.data, text.size, &ptx, &error));
  uint32_t awaited_bits = seed * 2654435761U; /* of each word */
  bool awaited[MACHINE_WORDS * 32];
  for (size_t probe = 0; probe < LENGTH(awaited); probe++) awaited[probe] = awaited_bits >> probe % 32 & 1;
  bool *const of_functions[] = {awaited};
  assert_true(
      lowering_plan_two_bodies(&ptx, LENGTH(awaited), seed % 3 ? NULL : of_functions, &lowering, &error));
  if (lowering.awaited) check_bits_of_two_bodies(&lowering);
  lowering_write(&lowering, 1, NULL, NULL, &lowered_text);
  assert_null(strstr(lowered_text.data, PROBE_VARIABLE));
  assert_true(ptx_read(lowered_text.data, lowered_text.size, &lowered, &error));
  unsigned compared = compare_threads(seed, &lowering, &lowered, has_light_code ? awaited_bits : 0);
  lowering_free(&lowering);
  ptx_free(&lowered);
  ptx_free(&ptx);
  buffer_free(&lowered_text);
  buffer_free(&text);
  return compared;
}

/* CUCOV_PROGRAMS asks for a longer run. */
TEST(the_bits_of_a_thread_that_returns_or_traps_mean_just_the_probes_that_it_stored) {
  const char *asked = getenv("CUCOV_PROGRAMS");
  uint32_t programs = asked ? (uint32_t)strtoul(asked, NULL, 10) : 1500;
  unsigned long compared = 0;
  for (uint32_t seed = 0; seed < programs; seed++) compared += check_program(seed);
  assert_true(compared > programs * THREADS / 4UL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_bits_of_a_thread_that_returns_or_traps_mean_just_the_probes_that_it_stored)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
