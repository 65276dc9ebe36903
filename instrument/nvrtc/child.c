#include "instrument/nvrtc/child.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/scoped.h"
#include "instrument/fit/occupancy.h"
#include "instrument/nvrtc/cover.h"
#include "nvrtc/plain_program.h"

#define TINY_NAME "tiny"
#define TINY_KERNEL "extern \"C\" __global__ void " TINY_NAME "(int *x) {\n  if (*x)\n    *x = 2;\n}\n"

static const int tested_releases[] = {1200, 1209, 1300, 1305};

/* The hook's results. */
struct awaited {
  struct buffer results;
  bool has_waited;
};

static const struct buffer *await(void *context) {
  struct awaited *plain = context;
  if (!plain->has_waited) message_receive(STDIN_FILENO, &plain->results);
  plain->has_waited = true;
  return plain->results.size ? &plain->results : NULL;
}

static bool compile_tiny_kernel(struct compiler *compiler, struct buffer *results) {
  SCOPED(buffer_free) struct buffer ptx = {0}, log = {0};
  SCOPED(usage_free) struct resource_usage usage = {0};
  if (!compiler_make_ptx(compiler, TINY_KERNEL, compiler->options->arch, &(word_list){0}, &(word_list){0},
                         &ptx, &log))
    return false;
  compiler_assemble(compiler,
                    &(struct usage_request){&(struct gpu_target){.arch = "sm_90"}, &ptx, NULL, &usage}, 1);
  message_add_text(results, FIELD_PTX, ptx.data);
  message_add(results, FIELD_CUBIN, usage.cubin.data, usage.cubin.size);
  return !usage.has_failed;
}

/* Three lines and two outcomes, each with a probe, in a cubin that has the kernel and the notes. */
static bool is_tiny_kernel_covered(const struct coverage_code *code) {
  struct notes_blob blob;
  struct notes notes;
  struct elf cubin;
  struct error ignored;
  if (!elf_open(&cubin, code->cubin.data, code->cubin.size) ||
      !registers_of(&cubin, (struct span){TINY_NAME, strlen(TINY_NAME)}) ||
      !notes_find(code->cubin.data, code->cubin.size, &(size_t){0}, &blob) ||
      !notes_decode(&blob, &notes, &ignored))
    return false;
  uint32_t lines = 0;
  for (const struct site *site = notes.sites; site < notes.sites + notes.site_count; site++)
    if (site->kind == SITE_LINE && site->probe != NOTES_NO_PROBE && site->line < 32)
      lines |= 1U << site->line;
  notes_free(&notes);
  return lines == (1U << 1 | 1U << 2 | 1U << 3);
}

static bool covers_tiny_kernel(const struct compiler *opened) {
  SCOPED(buffer_free) struct buffer request = {0};
  message_add_text(&request, FIELD_NAME, TINY_NAME);
  message_add_text(&request, FIELD_SOURCE, TINY_KERNEL);
  message_add_text(&request, FIELD_OPTION, "-arch=sm_90");
  SCOPED(nvrtc_options_free) struct nvrtc_options options = nvrtc_options_read(&request);
  struct program_text text = {TINY_NAME, .text = message_get(&request, FIELD_SOURCE)};
  char *path = NOTES_GENERATED TINY_NAME;
  struct nvrtc_program program = {
      &request, options, {{&text, 1, 1}, .author = AUTHOR_PROJECT}, .generated_paths = &path, .source = path};
  SCOPED(compiler_close)
  struct compiler compiler = {&request, &options, opened->nvrtc, .release = opened->release};
  struct awaited plain = {.has_waited = true};
  SCOPED(coverage_code_free) struct coverage_code code = {0};
  struct error ignored;
  bool works = compile_tiny_kernel(&compiler, &plain.results) &&
               cover_program(&program, &compiler, (struct plain_results){await, &plain}, &code, &ignored) &&
               is_tiny_kernel_covered(&code);
  buffer_free(&plain.results);
  return works;
}

/* In a process of its own, which may crash, and which drops the globs that might leave the kernel out. */
static bool check_release(const struct compiler *compiler, struct error *error) {
  pid_t pid = fork();
  if (!pid) {
    unsetenv("CUCOV_EXCLUDE");
    _exit(!covers_tiny_kernel(compiler));
  }
  int status = 0;
  return (pid > 0 && waitpid(pid, &status, 0) == pid && !status) ||
         failure(error, "cucov cannot add probes with NVRTC %d.%d", compiler->release / 100,
                 compiler->release % 100);
}

bool nvrtc_check(const char *library, int *release, struct error *error) {
  SCOPED(buffer_free) struct buffer request = {0};
  message_add_text(&request, FIELD_LIBRARY, library);
  struct compiler compiler = {.request = &request};
  bool is_open = compiler_open(&compiler, error);
  *release = compiler.release;
  return is_open && check_release(&compiler, error);
}

static bool is_trusted(const struct compiler *compiler, struct error *error) {
  for (size_t i = 0; i < LENGTH(tested_releases); i++)
    if (compiler->release == tested_releases[i]) return true;
  struct cache_key key = {0};
  cache_key_add_status(&key, message_get(compiler->request, FIELD_LIBRARY).bytes);
  cache_key_add_status(&key, "/proc/self/exe");
  SCOPED(buffer_free) struct buffer nothing = {0};
  if (cache_read(key, &nothing)) return true;
  if (!check_release(compiler, error)) return false;
  cache_write(key, &nothing);
  return true;
}

/* It has inherited the program's files and its wishes for signals. All signals are blocked, and stay so:
 * the program may live through a Ctrl-C, and this ends when the program does. */
static void leave_program_alone(void) {
  if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0))
    for (int file = STDERR_FILENO + 1; file < FD_SETSIZE; file++) close(file);
  const char *explain = getenv(EXPLAIN_VARIABLE);
  int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  if (!explain || strcmp(explain, "1") != 0) dup2(nowhere, STDERR_FILENO);
  signal(SIGCHLD, SIG_DFL);
}

static void add_plain_notes(const struct nvrtc_program *program, const char *reason, struct buffer *message) {
  SCOPED(buffer_free) struct buffer notes = {0};
  plain_program_notes(program->stored_source, program->root, program->level, reason, &notes);
  message_add(message, FIELD_NOTES, notes.data, notes.size);
}

/* False if another try might give other results. */
static bool add_probed_code(const struct nvrtc_program *program, struct awaited *plain,
                            struct buffer *results) {
  SCOPED(compiler_close) struct compiler compiler = {program->request, .options = &program->options};
  SCOPED(coverage_code_free) struct coverage_code code = {0};
  struct error error;
  if (!compiler_open(&compiler, &error) || !is_trusted(&compiler, &error) ||
      !cover_program(program, &compiler, (struct plain_results){await, plain}, &code, &error)) {
    add_plain_notes(program, error.message, results);
    return false;
  }
  if (code.ptx.size) message_add(results, FIELD_PTX, code.ptx.data, code.ptx.size + 1);
  if (code.cubin.size) message_add(results, FIELD_CUBIN, code.cubin.data, code.cubin.size);
  if (code.is_ptx_unsafe) message_add_text(results, FIELD_WANTS_PTX, "");
  message_add(results, FIELD_NOTES, code.notes.data, code.notes.size);
  return !compiler.has_crashed;
}

static void work_on(const struct nvrtc_program *program, struct buffer *results) {
  if (program->source) add_plain_notes(program, "cucov failed while it added them", results);
  if (!message_send(STDIN_FILENO, results)) return;
  buffer_free(results);
  struct awaited plain = {0};
  bool is_lasting = !program->source || add_probed_code(program, &plain, results);
  if (await(&plain)) {
    for (enum field field = FIELD_LOG; field <= FIELD_LOWERED_NAME; field++) {
      if (message_get(results, field).bytes) continue;
      EACH_FIELD(value, &plain.results, field) message_add(results, field, value.bytes, value.size);
    }
    if (!program->options.has_other_output) message_add_text(results, FIELD_IS_WHOLE, "");
    if (is_lasting && program->includes.is_lasting) cache_write(program->key, results);
    message_send(STDIN_FILENO, results);
  }
  buffer_free(&plain.results);
}

bool nvrtc_child_is_wanted(const char *program) {
  return !strcmp(program, NVRTC_CHILD_NAME);
}

int nvrtc_child_main(void) {
  leave_program_alone();
  SCOPED(buffer_free) struct buffer request = {0}, results = {0};
  if (!message_receive(STDIN_FILENO, &request) || !message_get(&request, FIELD_SOURCE).bytes ||
      !message_get(&request, FIELD_NAME).bytes || !message_get(&request, FIELD_LIBRARY).bytes)
    return EXIT_FAILURE;
  SCOPED(nvrtc_program_free) struct nvrtc_program program = nvrtc_program_read(&request);
  if (program.includes.is_lasting && cache_read(program.key, &results))
    message_send(STDIN_FILENO, &results);
  else
    work_on(&program, &results);
  return EXIT_SUCCESS;
}
