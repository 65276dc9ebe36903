#include "instrument/nvrtc/compiler.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"

#define HEAD_END ".address_size 64"

enum { FIRST_WITH_MINIMAL = 1204, FIRST_WITH_CACHE = 1209 };

/* The caller's compile, the one with probes, and the assembler's warming up. */
enum { PROCESSORS_TO_WARM_UP = 3 };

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

static struct buffer compile_order(const struct nvrtc *nvrtc, const struct buffer *order) {
  SCOPED_FREE word_list words = list_field(order, FIELD_OPTION);
  struct buffer results = {0};
  void *program = NULL;
  nvrtc->create(&program, message_get(order, FIELD_SOURCE).bytes, message_get(order, FIELD_NAME).bytes, 0,
                NULL, NULL);
  EACH_FIELD(expression, order, FIELD_EXPRESSION) nvrtc->add_expression(program, expression.bytes);
  if (nvrtc->compile(program, (int)words.count, words.items) == NVRTC_OK)
    message_add_text(&results, FIELD_IS_WHOLE, "");
  nvrtc_add_results(nvrtc, program, &(struct buffer){0}, &results);
  return results;
}

/* It compiles `warm_up` first, unless that is NULL, and then waits for its order. */
static struct worker start_worker(const struct compiler *compiler, const struct buffer *warm_up) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return (struct worker){-1, -1};
  pid_t pid = fork();
  close(ends[pid != 0]);
  if (pid) return (struct worker){pid, ends[0]};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  struct buffer order = warm_up ? compile_order(&compiler->nvrtc, warm_up) : (struct buffer){0};
  if (!message_receive(ends[1], &order)) _exit(EXIT_FAILURE);
  struct buffer results = compile_order(&compiler->nvrtc, &order);
  _exit(!message_send(ends[1], &results));
}

static struct buffer write_order(const char *source, const char *name, const word_list *words) {
  struct buffer order = {0};
  message_add_text(&order, FIELD_SOURCE, source);
  message_add_text(&order, FIELD_NAME, name);
  EACH(word, words) message_add_text(&order, FIELD_OPTION, *word);
  return order;
}

static bool finish(struct compiler *compiler, struct worker worker, enum field wanted, struct buffer *output,
                   struct buffer *log) {
  SCOPED(buffer_free) struct buffer results = {0};
  compiler->has_crashed |= !message_receive(worker.socket, &results);
  close(worker.socket);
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
  SCOPED(buffer_free)
  struct buffer order = write_order(source, message_get(compiler->request, FIELD_NAME).bytes, &words);
  EACH(expression, expressions) message_add_text(&order, FIELD_EXPRESSION, *expression);
  struct worker worker = start_worker(compiler, NULL);
  if (!message_send(worker.socket, &order)) shutdown(worker.socket, SHUT_RDWR);
  return finish(compiler, worker, FIELD_PTX, ptx, log);
}

/* NVRTC drops an asm statement at file scope. So this one closes the function that holds it, and opens
 * another.
 */
static struct buffer order_to_assemble(const struct compiler *compiler, const char *ptx, const char *arch,
                                       const char *only) {
  const char *head = strstr(ptx, HEAD_END);
  SCOPED_FREE char *source = must_printf(
      "static __device__ __noinline__ __attribute__((used)) void __cucov_before() {"
      "asm volatile(R\"cucov(ret;}\n%s\n.func __cucov_after(){)cucov\");}",
      head ? head + strlen(HEAD_END) : "no PTX");
  SCOPED_FREE word_list words = words_for(compiler, STEP_ASSEMBLE);
  SCOPED_FREE char *target = must_printf("-arch=%s", arch);
  SCOPED_FREE char *kernels = only ? must_printf("-Xptxas=--entry=%s", only) : NULL;
  LIST_ADD(&words, target);
  LIST_ADD(&words, "-Xptxas=-v");
  if (kernels) LIST_ADD(&words, kernels);
  if (compiler->release >= FIRST_WITH_MINIMAL) LIST_ADD(&words, "--minimal");
  return write_order(source, "cucov-assembly", &words);
}

void compiler_warm_up(struct compiler *compiler, const char *arch) {
  cpu_set_t processors;
  if (sched_getaffinity(0, sizeof processors, &processors) || CPU_COUNT(&processors) < PROCESSORS_TO_WARM_UP)
    return;
  SCOPED(buffer_free)
  struct buffer order = order_to_assemble(compiler, HEAD_END "\n.entry empty() {ret;}", arch, NULL);
  compiler->assembler = start_worker(compiler, &order);
}

void compiler_assemble(struct compiler *compiler, const struct usage_request *requests, size_t count) {
  SCOPED_FREE struct worker *workers = must_calloc(count + 1, sizeof *workers);
  for (size_t i = 0; i < count; i++) {
    SCOPED(buffer_free)
    struct buffer order = order_to_assemble(compiler, buffer_text(requests[i].ptx), requests[i].target->arch,
                                            requests[i].kernels);
    workers[i] = compiler->assembler.pid ? compiler->assembler : start_worker(compiler, NULL);
    compiler->assembler = (struct worker){0};
    if (!message_send(workers[i].socket, &order)) shutdown(workers[i].socket, SHUT_RDWR);
  }
  for (size_t i = 0; i < count; i++) {
    struct resource_usage *usage = requests[i].usage;
    *usage = (struct resource_usage){0};
    usage->has_failed = !finish(compiler, workers[i], FIELD_CUBIN, &usage->cubin, &usage->messages);
  }
}

void compiler_close(struct compiler *compiler) {
  if (compiler->assembler.pid > 0) kill(compiler->assembler.pid, SIGKILL);
  while (wait(NULL) > 0) continue;
}
