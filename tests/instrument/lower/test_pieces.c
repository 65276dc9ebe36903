#include <string.h>

#include "instrument/fit/occupancy.h"
#include "instrument/lower/lower.h"
#include "instrument/ptx/known_bits.h"
#include "tests/unit.h"

#define HEAD ".version 8.0\n.target sm_90a\n.address_size 64\n"
#define KERNEL(body) HEAD ".visible .entry k()\n{\n" body "ret;\n}\n"
#define STORE(offset, value) "st.shared.u32 [__cucov_words+" #offset "], " #value ";\n"
#define STORE_R1 "st.shared.u32 [__cucov_words], %r1;\n"
#define DECIDE "setp.eq.s32 %p1, %tid.x, 0;\nselp.b32 %r1, 1, 2, %p1;\n"

struct counts {
  bool understood;
  size_t steps, mappings, words;
};

static struct counts plan(const char *text) {
  struct ptx ptx;
  struct lowering lowering;
  struct error error;
  assert_true(ptx_read(text, strlen(text), &ptx, &error));
  struct counts counts = {lowering_plan(&ptx, 1024, false, &lowering, &error), lowering.plans->steps.count,
                          lowering.mappings.count, lowering.word_count};
  lowering_free(&lowering);
  ptx_free(&ptx);
  return counts;
}

TEST(probes_that_run_together_share_one_bit) {
  struct counts counts =
      plan(KERNEL(STORE(0, 7) "@%p1 bra A;\nbar.sync 0;\nA:\n" STORE(64, 1) STORE(640, 3)));
  assert_int_equal(counts.mappings, 6);
  assert_int_equal(counts.steps, 1);
  assert_int_equal(counts.words, 1);
}

TEST(a_probe_that_is_sure_to_be_set_elsewhere_costs_nothing) {
  assert_int_equal(plan(KERNEL("@%p1 bra A;\n" STORE(0, 1) "A:\n" STORE(0, 1))).steps, 1);
}

TEST(a_decision_made_once_costs_one_step_more_than_its_block) {
  assert_int_equal(plan(KERNEL(DECIDE STORE_R1 STORE(0, 4))).steps, 2);
}

TEST(a_probe_in_an_endless_loop_has_code_and_is_never_set) {
  struct counts counts = plan(KERNEL("@%p1 bra A;\nB:\n" STORE(0, 1) "bra B;\nA:\n"));
  assert_int_equal(counts.mappings, 1);
  assert_int_equal(counts.steps, 0);
}

#define NARROW(select, factor)                                                                       \
  KERNEL("setp.eq.s32 %p1, %tid.x, 0;\n" select " %rs1, 1, 0, %p1;\nmul.wide.u16 %r1, %rs1, " factor \
         ";\n" STORE_R1)

TEST(a_bit_made_as_a_product_of_16_bit_numbers_is_one_probe) {
  assert_int_equal(plan(NARROW("selp.u16", "512")).mappings, 1);
  assert_int_equal(plan(NARROW("selp.b16", "-32768")).mappings, 1);
  assert_int_equal(plan(NARROW("selp.u16", "%rs9")).mappings, 32);
}

TEST(stores_that_cannot_be_followed_are_refused) {
  assert_false(
      plan(KERNEL("mov.u32 %r1, __cucov_words;\nselp.b32 %r2, %r1, %r9, %p1;\nst.shared.u32 [%r2], 1;\n"))
          .understood);
  assert_false(
      plan(KERNEL("mov.u32 %r1, __cucov_words;\nadd.s32 %r2, %r1, %tid.x;\nst.shared.u32 [%r2], 1;\n"))
          .understood);
  assert_false(plan(KERNEL("st.shared.u8 [__cucov_words], 1;\n")).understood);
  assert_false(plan(KERNEL(STORE(4, 1))).understood);
  assert_false(plan(KERNEL(STORE(2048, 1))).understood);
}

TEST(the_reader_finds_functions_among_declarations_comments_and_scopes) {
  static const char text[] = HEAD
      ".file 1 \"{.entry x(){\"\n.extern .func (.param .b32 r) f(.param .b32 a);\n"
      ".weak .func (.param .b32 r) g()\n{\n.loc 1 2 3\n// }\n"
      "// begin inline asm\n{ L: mov.b64 {%a, %b}, %c; @!p exit; }\n// end inline asm\nret;\n}\n";
  struct ptx ptx;
  struct error error;
  assert_true(ptx_read(text, strlen(text), &ptx, &error));
  assert_int_equal(ptx.target, 90);
  assert_int_equal(ptx.functions.count, 1);
  const struct ptx_function *function = ptx.functions.items;
  assert_true(span_is(function->name, "g") && function->is_weak && !function->is_kernel);
  assert_int_equal(function->count, 5);
  assert_true(span_is(ptx_operand(&function->statements[2], 0), "{%a, %b}"));
  assert_true(span_is(function->statements[3].guard, "@!p"));
  assert_true(has_hidden_flow(&ptx));
  ptx_free(&ptx);
}

TEST(a_sign_bit_shifted_into_place_is_one_of_two_numbers) {
  struct known_bits value = known_bits_of_anything();
  struct known_bits distance = known_bits_of_number(31);
  struct known_bits one = known_bits_of_number(1);
  value = known_bits_combine(BITS_SHIFT_RIGHT, &value, &distance);
  value = known_bits_combine(BITS_ADD, &value, &one);
  assert_false(value.is_open);
  assert_int_equal(value.count, 2);
  assert_int_equal(known_bits_like(&value, ALWAYS_CLEAR), ~3U);
}

/* 65,536 registers, in four parts, for warps of 32 threads, in eights. */
static unsigned warps_that_fit(unsigned registers, unsigned most) {
  unsigned warps = 16384 / ((registers + 7) / 8 * 8 * 32) * 4;
  return warps < most ? warps : most;
}

TEST(a_kernel_is_allowed_all_the_registers_that_cost_no_warp) {
  static const unsigned warps_of_arch[][2] = {{75, 32}, {80, 64}, {86, 48}, {90, 64}, {120, 48}};
  for (size_t i = 0; i < LENGTH(warps_of_arch); i++) {
    for (unsigned plain = 1, most = warps_of_arch[i][1]; plain <= 255; plain++) {
      unsigned allowed = registers_allowed_in_kernel(plain, warps_of_arch[i][0]);
      assert_in_range(allowed, plain, 255);
      assert_int_equal(warps_that_fit(allowed, most), warps_that_fit(plain, most));
      assert_true(allowed == 255 || warps_that_fit(allowed + 1, most) < warps_that_fit(plain, most));
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(probes_that_run_together_share_one_bit),
      cmocka_unit_test(a_probe_that_is_sure_to_be_set_elsewhere_costs_nothing),
      cmocka_unit_test(a_decision_made_once_costs_one_step_more_than_its_block),
      cmocka_unit_test(a_probe_in_an_endless_loop_has_code_and_is_never_set),
      cmocka_unit_test(a_bit_made_as_a_product_of_16_bit_numbers_is_one_probe),
      cmocka_unit_test(stores_that_cannot_be_followed_are_refused),
      cmocka_unit_test(the_reader_finds_functions_among_declarations_comments_and_scopes),
      cmocka_unit_test(a_sign_bit_shifted_into_place_is_one_of_two_numbers),
      cmocka_unit_test(a_kernel_is_allowed_all_the_registers_that_cost_no_warp),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
