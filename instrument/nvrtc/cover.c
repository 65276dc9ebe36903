#include "instrument/nvrtc/cover.h"

#include <ctype.h>
#include <sys/wait.h>

#include "common/scoped.h"
#include "instrument/base/workspace.h"
#include "instrument/device/build.h"
#include "instrument/device/loop_limits.h"
#include "instrument/fit/trials.h"
#include "instrument/nvrtc/preprocessed.h"
#include "instrument/unit/fallback.h"

enum { FIRST_WITHOUT_SM_52 = 1300 };

struct cover {
  const struct nvrtc_program *program;
  struct compiler *compiler;
  struct plain_results plain;
  struct preprocessed preprocessed;
  const char *arch;
  struct device_build build;
  struct coverage_code *code;
};

static struct outcome outcome_of(bool is_good, struct buffer errors) {
  return (struct outcome){W_EXITCODE(!is_good, 0), .has_started = true, .errors = errors};
}

static struct span plain_output(const struct cover *cover, enum field field) {
  const struct buffer *results = cover->plain.get(cover->plain.context);
  struct span output = results ? message_get(results, field) : (struct span){0};
  return output.bytes ? output : (struct span){"", 0};
}

/* The part of a mangled name that starts with its length and that prefix; or nothing. Digits that come before
 * may belong to another part, but this one has at least the first "00000000_N_" and N more bytes. */
static struct span find_module_name(const char *ptx, const char *prefix) {
  const char *start = strstr(ptx, prefix), *number = start;
  if (!start || strspn(start + strlen(prefix), "0123456789abcdef") != 8) return (struct span){0};
  size_t least = strlen(prefix) + 9 + strtoul(start + strlen(prefix) + 9, NULL, 10), size = 0;
  while (size <= least && number > ptx && isdigit((unsigned char)number[-1]))
    size = strtoul(--number, NULL, 10);
  return size > least && strnlen(start, size) == size ? span_between(number, start + size) : (struct span){0};
}

/* A program that defines nothing external has a process's id in the names of what is internal. */
static void use_plain_names(struct buffer *ptx, const char *plain) {
  static const char *const prefixes[] = {"_INTERNAL_", "_GLOBAL__N__"};
  for (size_t i = 0; i < LENGTH(prefixes); i++) {
    struct span own = find_module_name(ptx->data, prefixes[i]), wanted = find_module_name(plain, prefixes[i]);
    if (!own.size || !wanted.size || span_equal(own, wanted)) continue;
    struct buffer renamed = {0};
    const char *at = ptx->data, *end = at + ptx->size;
    for (const char *next; (next = memmem(at, (size_t)(end - at), own.bytes, own.size)); at = next + own.size)
      buffer_printf(&renamed, "%.*s%.*s", (int)(next - at), at, SPAN(wanted));
    buffer_add_text(&renamed, at);
    must_text(&renamed);
    buffer_free(ptx);
    *ptx = renamed;
  }
}

static struct outcome compile_text(void *context, struct buffer *text) {
  struct cover *cover = context;
  struct command_line limits = {0};
  SCOPED_FREE word_list more = {0};
  if (cover->build.raises_loop_limits) loop_limits_raise(&limits);
  EACH(word, &limits.words)
    LIST_ADD(&more, must_printf("-Xnvvm=%s", strcmp(*word, "--Xopt") ? *word : "-Xopt"));
  SCOPED_FREE char *source =
      must_printf("%s%s", must_text(&cover->preprocessed.undefinitions), must_text(text));
  struct buffer log = {0};
  buffer_free(&cover->build.output);
  bool is_good = compiler_make_ptx(cover->compiler, source, cover->arch, &cover->preprocessed.expressions,
                                   &more, &cover->build.output, &log);
  EACH(word, &more) free((char *)*word);
  command_free(&limits);
  return outcome_of(is_good, log);
}

/* With no probes there is nothing to compile, since the caller's own code will do. */
static bool compile(struct device_build *build, const char *spelling) {
  struct cover *cover = build->context;
  if (!*spelling) return true;
  build->outcome = unit_compile(&build->unit, NULL, spelling);
  if (outcome_is_good(&build->outcome)) use_plain_names(&build->output, plain_output(cover, FIELD_PTX).bytes);
  return outcome_is_good(&build->outcome);
}

/* The caller's own cubin tells the plain build's registers. Frames are asked for with all kernels. */
static void assemble(void *context, const struct usage_request *requests, size_t count) {
  struct cover *cover = context;
  struct span cubin = plain_output(cover, FIELD_CUBIN);
  if (!count || requests->ptx != &cover->build.baseline.text || !requests->kernels ||
      !requests->target->has_cubin)
    return compiler_assemble(cover->compiler, requests, count);
  for (size_t i = 0; i < count; i++) buffer_add(&requests[i].usage->cubin, cubin.bytes, cubin.size);
}

static bool wants_ptx(const struct nvrtc_program *program) {
  return !program->options.wants_cubin || message_get(program->request, FIELD_WANTS_PTX).bytes;
}

/* PTX that comes with a cubin is taken to be for the same GPU. Other PTX is for those that the program sees.
 */
static void find_targets(struct cover *cover) {
  const struct nvrtc_program *program = cover->program;
  struct targets *targets = &cover->build.targets;
  *targets = (struct targets){.register_limit = program->options.register_limit,
                              .is_relocatable = program->options.is_relocatable,
                              .ships_ptx = true,
                              .is_loaded_by_program = program->may_limit_registers && wants_ptx(program),
                              .assemble = assemble,
                              .context = cover};
  if (program->options.wants_cubin) {
    struct gpu_target *target = targets_add(targets, cover->arch);
    target->has_cubin = target->is_for_driver = true;
    return;
  }
  char *suffix = NULL;
  unsigned long number = strtoul(cover->arch, &suffix, 10);
  EACH_FIELD(gpu, program->request, FIELD_GPU)
  if (!*suffix && strtoul(gpu.bytes, NULL, 10) >= number)
    targets_add(targets, gpu.bytes)->is_for_driver = true;
  if (!targets->list.count) targets_add_for_driver(targets, cover->arch);
}

static bool finish_baseline(struct device_build *build) {
  if (build->baseline.is_read) return true;
  buffer_add_text(&build->baseline.text, plain_output(build->context, FIELD_PTX).bytes);
  return baseline_read(&build->baseline, &build->why_not);
}

static bool keeps_names(const struct cover *cover, const struct buffer *ptx) {
  const struct buffer *results = cover->plain.get(cover->plain.context);
  if (!results) return false;
  EACH_FIELD(name, results, FIELD_LOWERED_NAME)
  if (strstr(plain_output(cover, FIELD_PTX).bytes, name.bytes) && !strstr(ptx->data, name.bytes))
    return false;
  EACH(function, &cover->build.baseline.ptx.functions)
    if (function->is_kernel && !memmem(ptx->data, ptx->size, function->name.bytes, function->name.size))
      return false;
  return true;
}

/* Caps that are safe in PTX take further trials, which are wasted on a caller that takes the cubin. */
static bool has_caps_only_for_cubin(const struct cover *cover) {
  const struct fit *fit = &cover->build.fit;
  if (!cover->program->may_limit_registers || wants_ptx(cover->program) || !fit->is_capped) return false;
  for (size_t i = 0; i < function_count(fit); i++)
    if (fit->is_capped[i] && function_at(fit, i)->is_kernel &&
        caps_could_lift_a_limit(&fit->caps, function_at(fit, i)))
      return true;
  return false;
}

/* NULL, or why the plain code must do. */
static const char *write_code(struct cover *cover, uint64_t id) {
  struct coverage_code *code = cover->code;
  fit_write(&cover->build.fit, CAPS_FOR_DRIVER, id, &code->notes, &code->ptx);
  must_text(&code->ptx);
  if (!keeps_names(cover, &code->ptx)) return "probes would change the names of its kernels";
  if (!cover->program->options.wants_cubin) return NULL;
  code->is_ptx_unsafe = has_caps_only_for_cubin(cover);
  SCOPED(buffer_free) struct buffer text = {0};
  fit_write(&cover->build.fit, 0, id, &code->notes, &text);
  struct resource_usage usage;
  compiler_assemble(cover->compiler,
                    &(struct usage_request){cover->build.targets.list.items, &text, NULL, &usage}, 1);
  code->cubin = usage.cubin;
  fallback_explain(&(struct outcome){.errors = usage.has_failed ? usage.messages : (struct buffer){0}});
  buffer_free(&usage.messages);
  return usage.has_failed ? "ptxas rejected its probes" : NULL;
}

static void deliver(struct cover *cover) {
  struct device_build *build = &cover->build;
  SCOPED_FREE char *arch = must_printf("sm_%s", cover->arch);
  uint64_t id = 0;
  bool has_probes = build->is_lowered && !build->unit.options.refusal && build->unit.scan.edits.count;
  build->is_lowered = has_probes;
  if (!device_build_notes(build, arch, &cover->code->notes, &id)) return buffer_free(&cover->code->notes);
  const char *reason = has_probes ? write_code(cover, id) : build->unit.options.refusal;
  if (!reason) return;
  coverage_code_free(cover->code);
  SCOPED_FREE char *cause = must_printf(NOTES_RAN_PLAIN "%s", reason);
  unit_refuse(&build->unit, cause);
  unit_write_notes(&build->unit, arch, NULL, &cover->code->notes, &id);
}

/* The caller's own compile stands for the one without probes. */
static struct outcome build_once(void *context, bool with_probes) {
  struct cover *cover = context;
  if (!with_probes) return outcome_of(cover->plain.get(cover->plain.context), (struct buffer){0});
  struct device_build *build = &cover->build;
  *build = (struct device_build){{compile, NULL, finish_baseline}, .context = cover};
  build->unit.compile = compile_text;
  build->unit.context = cover;
  find_targets(cover);
  if (preprocessed_start_unit(&cover->preprocessed, cover->program, &build->unit) && device_build_run(build))
    deliver(cover);
  struct outcome outcome = build->outcome;
  build->outcome = (struct outcome){0};
  device_build_free(build);
  return outcome;
}

bool cover_program(const struct nvrtc_program *program, struct compiler *compiler, struct plain_results plain,
                   struct coverage_code *code, struct error *error) {
  struct cover cover = {program, compiler, plain, .arch = program->options.arch, .code = code};
  if (!cover.arch) cover.arch = compiler->release < FIRST_WITHOUT_SM_52 ? "52" : "75";
  SCOPED_FREE char *machine = must_printf("sm_%s", cover.arch);
  if (!program->options.refusal) compiler_warm_up(compiler, machine);
  struct settings settings;
  bool is_read = settings_read(&settings, error) &&
                 preprocessed_read(program, compiler, &cover.preprocessed, error) && workspace_create(error);
  if (is_read) {
    fallback_start(cover.preprocessed.asks_for_its_line ? "it asks the compiler for its own line numbers"
                                                        : program->options.refusal);
    bool has_probes = false;
    struct outcome outcome = build_with_fallback((struct builder){build_once, &cover}, &has_probes);
    outcome_free(&outcome);
    workspace_remove();
  }
  preprocessed_free(&cover.preprocessed);
  return is_read;
}

void coverage_code_free(struct coverage_code *code) {
  buffer_free(&code->ptx);
  buffer_free(&code->cubin);
  buffer_free(&code->notes);
  code->is_ptx_unsafe = false;
}
