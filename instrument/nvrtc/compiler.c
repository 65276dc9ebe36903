#include "instrument/nvrtc/compiler.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"

enum { FIRST_WITH_MINIMAL = 1204, FIRST_WITH_CACHE = 1209 };

/* One compile, in a process of its own: options for the optimiser would stay in force for later ones. */
struct job {
  pid_t pid;
  int results; /* a file */
};

static any_function find_symbol(const void *library, const char *name) {
  return (any_function)dlsym((void *)library, name);
}

/* NVRTC asks for it by name, and only some copies look in their own folder. */
static void open_builtins(const struct compiler *compiler, const char *library) {
  EACH_FIELD(path, compiler->request, FIELD_BUILTINS) dlopen(path.bytes, RTLD_LAZY);
  SCOPED_FREE char *beside = must_printf("%.*slibnvrtc-builtins.so.%d.%d", (int)(basename(library) - library),
                                         library, compiler->release / 100, compiler->release % 100);
  dlopen(beside, RTLD_LAZY);
}

bool compiler_open(struct compiler *compiler, struct error *error) {
  const char *path = message_get(compiler->request, FIELD_LIBRARY).bytes;
  void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
  int major = 0, minor = 0;
  if (!library || !nvrtc_find_all(&compiler->nvrtc, find_symbol, library) ||
      compiler->nvrtc.version(&major, &minor) != NVRTC_OK)
    return failure(error, "cucov cannot load its NVRTC");
  compiler->release = 100 * major + minor;
  open_builtins(compiler, path);
  return true;
}

/* To reach its own cache NVRTC would start CUDA. */
static word_list words_for(const struct compiler *compiler, enum compile_step step) {
  word_list words = {0};
  EACH(word, &compiler->options->words[step]) LIST_ADD(&words, *word);
  if (compiler->release >= FIRST_WITH_CACHE) LIST_ADD(&words, "--no-cache");
  return words;
}

static word_list list_field(const struct buffer *message, enum field field) {
  word_list list = {0};
  EACH_FIELD(value, message, field) LIST_ADD(&list, value.bytes);
  return list;
}

/* NVRTC calls this a failure, with an empty log. */
bool compiler_preprocess(const struct compiler *compiler, bool lists_macros, struct buffer *text) {
  const struct nvrtc *nvrtc = &compiler->nvrtc;
  const struct buffer *request = compiler->request;
  int file = memfd_create("cucov", MFD_CLOEXEC);
  SCOPED_FREE char *output = must_printf("-Xcudafe=--output=/proc/self/fd/%d", file);
  SCOPED_FREE word_list words = words_for(compiler, STEP_PREPROCESS),
                        headers = list_field(request, FIELD_HEADER),
                        names = list_field(request, FIELD_HEADER_NAME);
  LIST_ADD(&words, "-Xcudafe=-E");
  LIST_ADD(&words, output);
  if (lists_macros) LIST_ADD(&words, "-Xcudafe=--list_macros");
  void *program = NULL;
  nvrtc->create(&program, message_get(request, FIELD_SOURCE).bytes, message_get(request, FIELD_NAME).bytes,
                (int)headers.count, headers.items, names.items);
  EACH_FIELD(expression, request, FIELD_EXPRESSION) nvrtc->add_expression(program, expression.bytes);
  nvrtc->compile(program, (int)words.count, words.items);
  nvrtc->destroy(&program);
  bool is_read = file_read_descriptor(file, text) && text->size;
  close(file);
  return is_read;
}

static struct job start(const struct compiler *compiler, const char *source, const char *name,
                        const word_list *expressions, const word_list *words) {
  const struct nvrtc *nvrtc = &compiler->nvrtc;
  struct job job = {.results = memfd_create("cucov", MFD_CLOEXEC)};
  if ((job.pid = fork())) return job;
  void *program = NULL;
  struct buffer results = {0};
  nvrtc->create(&program, source, name, 0, NULL, NULL);
  EACH(expression, expressions) nvrtc->add_expression(program, *expression);
  if (nvrtc->compile(program, (int)words->count, words->items) == NVRTC_OK)
    message_add_text(&results, FIELD_IS_WHOLE, "");
  nvrtc_add_results(nvrtc, program, &(struct buffer){0}, &results);
  _exit(results.failed || !file_write_descriptor(job.results, results.data, results.size));
}

static bool finish(struct compiler *compiler, struct job job, enum field wanted, struct buffer *output,
                   struct buffer *log) {
  SCOPED(buffer_free) struct buffer results = {0};
  int status = 0;
  compiler->has_crashed |= job.pid < 0 || waitpid(job.pid, &status, 0) < 0 || status ||
                           lseek(job.results, 0, SEEK_SET) || !file_read_descriptor(job.results, &results);
  close(job.results);
  struct span bytes = message_get(&results, wanted), messages = message_get(&results, FIELD_LOG);
  if (messages.bytes) buffer_add_text(log, messages.bytes);
  if (!bytes.size || !message_get(&results, FIELD_IS_WHOLE).bytes) return false;
  buffer_add(output, bytes.bytes, wanted == FIELD_PTX ? strlen(bytes.bytes) : bytes.size);
  return !output->failed;
}

bool compiler_make_ptx(struct compiler *compiler, const char *source, const char *arch,
                       const word_list *expressions, const word_list *more, struct buffer *ptx,
                       struct buffer *log) {
  SCOPED_FREE word_list words = words_for(compiler, STEP_PTX);
  SCOPED_FREE char *target = must_printf("-arch=compute_%s", arch);
  LIST_ADD(&words, target);
  LIST_ADD(&words, "--disable-warnings");
  EACH(word, more) LIST_ADD(&words, *word);
  const char *name = message_get(compiler->request, FIELD_NAME).bytes;
  return finish(compiler, start(compiler, source, name, expressions, &words), FIELD_PTX, ptx, log);
}

/* NVRTC drops an asm statement at file scope. So this one closes the function that holds it, and opens
 * another.
 */
static struct job start_assembling(const struct compiler *compiler, const struct usage_request *request) {
  static const char head_end[] = ".address_size 64";
  const char *head = strstr(buffer_text(request->ptx), head_end);
  SCOPED_FREE char *source = must_printf(
      "static __device__ __noinline__ __attribute__((used)) void __cucov_before() {"
      "asm volatile(R\"cucov(ret;}\n%s\n.func __cucov_after(){)cucov\");}",
      head ? head + strlen(head_end) : "no PTX");
  SCOPED_FREE word_list words = words_for(compiler, STEP_ASSEMBLE);
  SCOPED_FREE char *target = must_printf("-arch=%s", request->target->arch);
  SCOPED_FREE char *kernels = request->kernels ? must_printf("-Xptxas=--entry=%s", request->kernels) : NULL;
  LIST_ADD(&words, target);
  LIST_ADD(&words, "-Xptxas=-v");
  if (kernels) LIST_ADD(&words, kernels);
  if (compiler->release >= FIRST_WITH_MINIMAL) LIST_ADD(&words, "--minimal");
  return start(compiler, source, "cucov-assembly", &(word_list){0}, &words);
}

void compiler_assemble(struct compiler *compiler, const struct usage_request *requests, size_t count) {
  SCOPED_FREE struct job *jobs = must_calloc(count + 1, sizeof *jobs);
  for (size_t i = 0; i < count; i++) jobs[i] = start_assembling(compiler, &requests[i]);
  for (size_t i = 0; i < count; i++) {
    struct resource_usage *usage = requests[i].usage;
    *usage = (struct resource_usage){0};
    usage->has_failed = !finish(compiler, jobs[i], FIELD_CUBIN, &usage->cubin, &usage->messages);
  }
}
