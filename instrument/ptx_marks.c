#include "instrument/ptx_marks.h"

#include <stdlib.h>

#include "instrument/ptx_values.h"

struct finder {
  struct ptx_values values;
  struct marks *marks;
  uint32_t probe_count;
};

bool is_marker(const struct ptx_statement *statement) {
  return ptx_is(statement, "cucov");
}

static bool add_mark(struct finder *finder, struct mark mark, uint32_t possible) {
  if (mark.word >= (finder->probe_count + 31ULL) / 32) return false;
  if (mark.word == finder->probe_count / 32) possible &= (1U << finder->probe_count % 32) - 1;
  struct bit_facts facts = values_of(&finder->values, mark.value);
  if (facts_are_empty(&facts)) facts = facts_of_anything();
  mark.sure = facts_bits_like(&facts, ALWAYS_SET) & possible;
  for (unsigned bit = 0; bit < 32; bit++) {
    uint32_t group = facts.like[bit] == bit ? facts_bits_like(&facts, bit) & possible : 0;
    if (group) mark.groups[mark.group_count++] = group;
  }
  if (mark.pointer.length && mark.sure) {
    mark.groups[mark.group_count++] = mark.sure;
    mark.sure = 0;
  }
  LIST_ADD(&finder->marks->list, mark);
  return true;
}

static bool read_marker(struct finder *finder, size_t index, const struct ptx_statement *statement) {
  struct mark mark = {.statement = index, .value = ptx_operand(statement, 2)};
  uint32_t possible = 0;
  return ptx_number(ptx_operand(statement, 0), &mark.word) &&
         ptx_number(ptx_operand(statement, 1), &possible) && add_mark(finder, mark, possible);
}

/* The optimiser may have made one store of those in several arms, with an address that depends on the arm. */
static bool read_store(struct finder *finder, size_t index, const struct ptx_statement *statement) {
  struct bit_facts addresses = values_of(&finder->values, ptx_operand(statement, 0));
  if (addresses.is_open || !addresses.count) return false;
  for (unsigned i = 0; i < addresses.count; i++) {
    uint32_t address = addresses.numbers[i];
    struct mark mark = {
        .statement = index, .word = address / PROBE_VARIABLE_STRIDE, .value = ptx_operand(statement, 1)};
    uint32_t offset = 0;
    if (addresses.count > 1) mark.pointer = split_address(ptx_operand(statement, 0), &offset);
    mark.address = address - offset;
    if (address % PROBE_VARIABLE_STRIDE || !add_mark(finder, mark, UINT32_MAX)) return false;
  }
  return true;
}

static bool is_trace(const struct finder *finder, const struct ptx_statement *statement) {
  return is_marker(statement) || values_is_probe_access(&finder->values, statement) ||
         (ptx_is(statement, "cvta") && values_points_at_probes(&finder->values, ptx_operand(statement, 0))) ||
         (statement->kind == PTX_INSTRUCTION && span_holds(statement->operands, PROBE_VARIABLE));
}

static bool find(struct finder *finder, const struct ptx_function *function) {
  for (size_t i = 0; i < function->count; i++) {
    const struct ptx_statement *statement = &function->statements[i];
    if (!is_trace(finder, statement)) continue;
    LIST_ADD(&finder->marks->traces, i);
    for (unsigned operand = 0; operand < 3; operand++)
      values_want(&finder->values, ptx_operand(statement, operand));
  }
  values_solve(&finder->values);
  for (size_t i = 0; i < finder->marks->traces.count; i++) {
    size_t index = finder->marks->traces.items[i];
    const struct ptx_statement *statement = &function->statements[index];
    if (is_marker(statement) && !read_marker(finder, index, statement)) return false;
    if (ptx_is(statement, "st") && !read_store(finder, index, statement)) return false;
  }
  return true;
}

bool marks_find(const struct ptx_function *function, uint32_t probe_count, struct marks *marks) {
  *marks = (struct marks){0};
  if (!span_holds((struct span){function->head.at, (size_t)(function->end - function->head.at)}, "cucov"))
    return true;
  struct finder finder = {.marks = marks, .probe_count = probe_count};
  bool understood = values_read(function, &finder.values) && find(&finder, function);
  values_free(&finder.values);
  return understood;
}

void marks_free(struct marks *marks) {
  free(marks->list.items);
  free(marks->traces.items);
}
