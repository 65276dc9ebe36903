/* Probes take registers, and more registers can make a launch illegal or slow. So each function is held to
 * the step of occupancy that it has without them. */
#include <limits.h>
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

/* A function that probes may have made too large. */
struct suspect {
  const struct ptx_function *function;
  unsigned probed, plain; /* its registers; UINT_MAX and 0 while they are unknown */
};

struct assembly {
  const struct command_line *ptxas;
  size_t input;
  bool is_relocatable;
  unsigned arch, limit; /* the latter is the user's */
  uint64_t id;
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

/* The number in the last "-name=NUMBER" or "--name NUMBER". */
static unsigned number_option(const struct command_line *ptxas, const char *name, unsigned otherwise) {
  for (size_t i = ptxas->words.count; --i;) {
    const char *word = ptxas->words.items[i] + strspn(ptxas->words.items[i], "-");
    if (word == ptxas->words.items[i] || strncmp(word, name, strlen(name)) != 0) continue;
    const char *value = word[strlen(name)] ? word : ptxas->words.items[i + 1];
    if (value && (value = strpbrk(value, "0123456789"))) return (unsigned)strtoul(value, NULL, 10);
  }
  return otherwise;
}

/* Without -rdc a kernel's count includes its callees. */
static void list_suspects(struct assembly *assembly) {
  for (size_t i = 0; i < assembly->ptx.functions.count; i++) {
    const struct ptx_function *function = &assembly->ptx.functions.items[i];
    bool has_probes =
        function_holds(function, FLUSH_BITS) || (!assembly->is_relocatable && makes_calls(function));
    if (has_probes && (function->is_kernel || assembly->is_relocatable) &&
        !span_holds(function->head, ".maxnreg") && !function_holds(function, "setmaxnreg"))
      LIST_ADD(&assembly->suspects, (struct suspect){function, UINT_MAX, 0});
  }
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

static void count_registers(struct assembly *assembly, const char *path, bool is_plain) {
  struct buffer bytes = {0};
  struct elf cubin;
  struct error ignored;
  bool readable = file_read(path, &bytes, &ignored) && elf_open(&cubin, bytes.data, bytes.size);
  for (size_t i = 0; readable && i < assembly->suspects.count; i++) {
    struct suspect *suspect = &assembly->suspects.items[i];
    unsigned count = registers_of(&cubin, suspect->function->name);
    if (count) *(is_plain ? &suspect->plain : &suspect->probed) = count;
  }
  buffer_free(&bytes);
}

/* Takes the path of PTX without probes, or NULL. */
static void count_plain_registers(struct assembly *assembly, char *baseline) {
  enum { MAX_ARGUMENT_BYTES = 100000 };
  if (!baseline) return;
  struct buffer kernels = {0};
  for (size_t i = 0; i < assembly->suspects.count; i++)
    buffer_printf(&kernels, "%s%.*s", i ? "," : "", SPAN(assembly->suspects.items[i].function->name));
  bool can_narrow = !assembly->is_relocatable && kernels.size < MAX_ARGUMENT_BYTES;
  char *cubin = workspace_path("%d.plain.cubin", getpid());
  struct outcome outcome = assemble(assembly, baseline, cubin, can_narrow ? kernels.data : NULL);
  if (outcome_is_good(&outcome)) count_registers(assembly, cubin, true);
  outcome_free(&outcome);
  buffer_free(&kernels);
  free(cubin);
  free(baseline);
}

/* Whether a rough count that is too high could cost more than speed: a block's size, a grid that
 * synchronises, or a caller's bounds. One that is too low only makes the cap stricter. */
static bool needs_exact_count(const struct assembly *assembly, const struct suspect *suspect) {
  const struct ptx_function *function = suspect->function;
  bool has_bounds = span_holds(function->head, ".maxntid") || span_holds(function->head, ".reqntid");
  if (!function->is_kernel) return suspect->plain > registers_allowed_in_callee(0);
  return suspect->plain > registers_free(assembly->arch) &&
         (function_holds(function, "%envreg") ||
          (suspect->plain > REGISTERS_FOR_LARGEST_BLOCK && !has_bounds));
}

/* .maxnreg overrides the user's limit even upwards, and binds callees in other units, which nvlink then
 * refuses. */
static void add_cap(const struct assembly *assembly, const struct suspect *suspect, struct splices *splices) {
  const struct ptx_function *function = suspect->function;
  unsigned allowed = function->is_kernel ? registers_allowed_in_kernel(suspect->plain, assembly->arch)
                                         : registers_allowed_in_callee(suspect->plain);
  bool obeys_limit = !span_holds(function->head, ".maxntid") && !span_holds(function->head, ".reqntid");
  if (!suspect->plain || suspect->probed <= allowed || (obeys_limit && assembly->limit <= allowed)) return;
  bool is_local = !function->is_kernel || (assembly->is_relocatable && makes_calls(function));
  buffer_printf(splice_at(splices, function->head.at + function->head.length, 0), ".%smaxnreg %u\n",
                is_local ? "local_" : "", allowed);
}

/* Returns the path of PTX with caps, or NULL if none is needed. */
static char *write_capped(struct assembly *assembly) {
  count_plain_registers(assembly, baseline_rough(assembly->id));
  bool needs_exact = false;
  for (size_t i = 0; i < assembly->suspects.count; i++)
    needs_exact |= needs_exact_count(assembly, &assembly->suspects.items[i]);
  if (needs_exact) count_plain_registers(assembly, baseline_exact(assembly->id));
  struct splices splices = {0};
  for (size_t i = 0; i < assembly->suspects.count; i++)
    add_cap(assembly, &assembly->suspects.items[i], &splices);
  if (!splices.list.count) return NULL;
  struct buffer text = {0};
  struct error ignored;
  splices_apply(&splices, assembly->text.data, assembly->text.size, &text);
  /* With -G the input's name goes into the cubin. */
  char *folder = workspace_path("%d", getpid());
  char *path = must_printf("%s/%s", folder, basename(assembly->ptxas->words.items[assembly->input]));
  if (!mkdir(folder, 0700) && !text.failed) file_write(path, text.data, text.size, &ignored);
  buffer_free(&text);
  free(folder);
  return path;
}

/* .local_maxnreg is undocumented, so relocatable code is first tried as it is, and capped only where it must
 * be. */
static struct outcome assemble_within_bounds(struct assembly *assembly) {
  const char *input = assembly->ptxas->words.items[assembly->input];
  const char *output = command_value(assembly->ptxas, "-o");
  struct outcome outcome = {0};
  bool needs_caps = assembly->suspects.count;
  if (assembly->is_relocatable) {
    outcome = assemble(assembly, input, output, NULL);
    if (!outcome_is_good(&outcome)) return outcome;
    count_registers(assembly, output, false);
    needs_caps = false;
    for (size_t i = 0; i < assembly->suspects.count; i++)
      needs_caps |= assembly->suspects.items[i].probed > registers_allowed_in_callee(0);
  }
  char *capped = needs_caps ? write_capped(assembly) : NULL;
  if (capped || !assembly->is_relocatable) {
    outcome_free(&outcome);
    outcome = assemble(assembly, capped ? capped : input, output, NULL);
  }
  free(capped);
  return outcome;
}

int stage_assemble(const struct command_line *ptxas) {
  struct assembly assembly = {
      .ptxas = ptxas,
      .input = command_find_ending(ptxas, ".ptx"),
      .is_relocatable = command_find(ptxas, "--compile-only") || command_find(ptxas, "-c"),
      .arch = number_option(ptxas, "arch", 0),
      .limit = number_option(ptxas, "maxrregcount", UINT_MAX)};
  struct error ignored;
  bool readable = assembly.input && command_find(ptxas, "-o") &&
                  file_read(ptxas->words.items[assembly.input], &assembly.text, &ignored);
  const char *unit = readable ? strstr(buffer_text(&assembly.text), CUCOV_UNIT_PREFIX) : NULL;
  if (!unit) {
    buffer_free(&assembly.text);
    return process_become(ptxas->words.items);
  }
  assembly.id = strtoull(unit + strlen(CUCOV_UNIT_PREFIX), NULL, 16);
  if (ptx_read(assembly.text.data, assembly.text.size, &assembly.ptx, &ignored)) list_suspects(&assembly);
  struct outcome outcome = assemble_within_bounds(&assembly);
  outcome_show(&outcome);
  outcome_free(&outcome);
  free(assembly.suspects.items);
  ptx_free(&assembly.ptx);
  buffer_free(&assembly.text);
  return status_to_end_with(outcome.status);
}
