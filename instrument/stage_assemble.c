/* Probes take registers, and more registers can make a launch illegal or slow. So where a function has
 * crossed a step of occupancy, ptxas runs again with a cap on it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "device/layout.h"
#include "instrument/baseline.h"
#include "instrument/process.h"
#include "instrument/ptx_flush.h"
#include "instrument/registers.h"
#include "instrument/splice.h"
#include "instrument/stage.h"
#include "instrument/workspace.h"

struct suspect {
  const struct ptx_function *function;
  unsigned registers;
};

struct assembly {
  const struct command_line *ptxas;
  size_t input;
  bool is_relocatable;
  struct buffer text;
  struct ptx ptx;
  LIST(struct suspect) suspects;
};

static bool function_holds(const struct ptx_function *function, const char *text) {
  return span_holds((struct span){function->head.at, (size_t)(function->end - function->head.at)}, text);
}

static bool makes_calls(const struct ptx_function *function) {
  for (size_t i = 0; i < function->count; i++)
    if (ptx_is(&function->statements[i], "call")) return true;
  return false;
}

static bool open_cubin(const char *path, struct buffer *bytes, struct elf *cubin) {
  struct error ignored;
  return file_read(path, bytes, &ignored) && elf_open(cubin, bytes->data, bytes->size);
}

/* Without -rdc a kernel's count includes its callees. */
static void find_suspects(struct assembly *assembly) {
  struct buffer bytes = {0};
  struct elf cubin;
  bool readable = open_cubin(command_value(assembly->ptxas, "-o"), &bytes, &cubin);
  for (size_t i = 0; readable && i < assembly->ptx.functions.count; i++) {
    const struct ptx_function *function = &assembly->ptx.functions.items[i];
    if (!function->is_kernel && !assembly->is_relocatable) continue;
    unsigned registers = registers_of(&cubin, function->name);
    if (registers > REGISTERS_FREE && (function_holds(function, FLUSH_BITS) || makes_calls(function)) &&
        !span_holds(function->head, ".maxnreg") && !function_holds(function, "setmaxnreg"))
      LIST_ADD(&assembly->suspects, (struct suspect){function, registers});
  }
  buffer_free(&bytes);
}

/* Whether more than speed is at stake: a block's size, a grid that synchronises, or a caller's bounds. */
static bool may_become_illegal(const struct suspect *suspect) {
  const struct ptx_function *function = suspect->function;
  bool has_bounds = span_holds(function->head, ".maxntid") || span_holds(function->head, ".reqntid");
  return !function->is_kernel || function_holds(function, "%envreg") ||
         (suspect->registers > REGISTERS_FOR_LARGEST_BLOCK && !has_bounds);
}

static struct outcome assemble(const struct assembly *assembly, const char *input, const char *output,
                               const char *kernels) {
  struct command_line command = command_copy(assembly->ptxas->words.items);
  command.words.items[assembly->input] = (char *)input;
  command_set_value(&command, "-o", output);
  if (kernels) {
    command_add(&command, "--entry");
    command_add(&command, kernels);
  }
  struct outcome outcome = process_run((struct process){.command = command.words.items, .captures = true});
  command_free(&command);
  return outcome;
}

static bool assemble_baseline(const struct assembly *assembly, uint64_t id, const char *output) {
  enum { MAX_ARGUMENT_BYTES = 100000 };
  struct buffer kernels = {0};
  bool needs_exact = false;
  for (size_t i = 0; i < assembly->suspects.count; i++) {
    needs_exact |= may_become_illegal(&assembly->suspects.items[i]);
    buffer_printf(&kernels, "%s%.*s", i ? "," : "", SPAN(assembly->suspects.items[i].function->name));
  }
  char *input = needs_exact ? baseline_exact(id) : NULL;
  if (!input) input = baseline_rough(id);
  bool can_narrow = !assembly->is_relocatable && kernels.size < MAX_ARGUMENT_BYTES;
  struct outcome outcome = {.status = 1};
  if (input) outcome = assemble(assembly, input, output, can_narrow ? kernels.data : NULL);
  outcome_free(&outcome);
  buffer_free(&kernels);
  free(input);
  return outcome_is_good(&outcome);
}

/* .maxnreg would also bind callees in other units, which nvlink then refuses. */
static bool write_capped(const struct assembly *assembly, const struct elf *baseline, const char *path) {
  struct splices splices = {0};
  for (size_t i = 0; i < assembly->suspects.count; i++) {
    const struct ptx_function *function = assembly->suspects.items[i].function;
    unsigned plain = registers_of(baseline, function->name);
    unsigned allowed =
        function->is_kernel ? registers_allowed_in_kernel(plain) : registers_allowed_in_callee(plain);
    if (!plain || assembly->suspects.items[i].registers <= allowed) continue;
    bool is_local = !function->is_kernel || (assembly->is_relocatable && makes_calls(function));
    buffer_printf(splice_at(&splices, function->head.at + function->head.length, 0), ".%smaxnreg %u\n",
                  is_local ? "local_" : "", allowed);
  }
  if (!splices.list.count) return false;
  struct buffer text = {0};
  struct error ignored;
  splices_apply(&splices, assembly->text.data, assembly->text.size, &text);
  bool written = !text.failed && file_write(path, text.data, text.size, &ignored);
  buffer_free(&text);
  return written;
}

static void cap_registers(const struct assembly *assembly, uint64_t id, struct outcome *outcome) {
  char *baseline_path = workspace_path("%d.plain.cubin", getpid());
  /* With -G the input's name goes into the cubin. */
  char *folder = workspace_path("%d", getpid());
  mkdir(folder, 0700);
  char *capped_path = must_printf("%s/%s", folder, basename(assembly->ptxas->words.items[assembly->input]));
  free(folder);
  struct buffer bytes = {0};
  struct elf baseline;
  if (assemble_baseline(assembly, id, baseline_path) && open_cubin(baseline_path, &bytes, &baseline) &&
      write_capped(assembly, &baseline, capped_path)) {
    outcome_free(outcome);
    *outcome = assemble(assembly, capped_path, command_value(assembly->ptxas, "-o"), NULL);
  }
  buffer_free(&bytes);
  free(baseline_path);
  free(capped_path);
}

int stage_assemble(const struct command_line *ptxas) {
  struct assembly assembly = {.ptxas = ptxas, .input = command_find_ending(ptxas, ".ptx")};
  assembly.is_relocatable = command_find(ptxas, "--compile-only") || command_find(ptxas, "-c");
  struct error ignored;
  bool readable = assembly.input && command_find(ptxas, "-o") &&
                  file_read(ptxas->words.items[assembly.input], &assembly.text, &ignored);
  const char *unit = readable ? strstr(buffer_text(&assembly.text), CUCOV_UNIT_PREFIX) : NULL;
  if (!unit) {
    buffer_free(&assembly.text);
    return process_become(ptxas->words.items);
  }
  struct outcome outcome = process_run((struct process){.command = ptxas->words.items, .captures = true});
  if (outcome_is_good(&outcome) && ptx_read(assembly.text.data, assembly.text.size, &assembly.ptx, &ignored))
    find_suspects(&assembly);
  if (assembly.suspects.count)
    cap_registers(&assembly, strtoull(unit + strlen(CUCOV_UNIT_PREFIX), NULL, 16), &outcome);
  outcome_show(&outcome);
  outcome_free(&outcome);
  free(assembly.suspects.items);
  ptx_free(&assembly.ptx);
  buffer_free(&assembly.text);
  return status_to_end_with(outcome.status);
}
