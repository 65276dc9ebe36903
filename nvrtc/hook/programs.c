/* libcucov_nvrtc.so, to which the auditor sends a program's calls of NVRTC. It remembers what each NVRTC
 * program is made of, has a child add the probes, and hands out the child's code in place of NVRTC's. All
 * else, and everything after a failure, is NVRTC's own. */
#include <errno.h>
#include <pthread.h>

#include "common/list.h"
#include "common/map.h"
#include "common/scoped.h"
#include "nvrtc/api.h"
#include "nvrtc/hook/attach.h"
#include "nvrtc/hook/child.h"
#include "nvrtc/hook/surroundings.h"
#include "nvrtc/hook/variables.h"

/* NVRTC lets only one thread at a time use a program. */
struct program {
  struct nvrtc nvrtc;
  void *handle;
  struct buffer parts;            /* the start of a request */
  struct buffer request, results; /* of its latest compile */
  LIST(struct buffer) earlier;    /* results, since lowered names last as long as the program */
  bool is_put_off; /* NVRTC has not compiled it, which it need not if the results are from the cache */
  bool has_callback;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map programs; /* by their handles */
static _Thread_local const struct redirection *called;

/* The function that a stand-in stands for. */
#define ORIGINAL(stand_in) ((__typeof__(&(stand_in)))called->original)

static struct program *find(const void *handle) {
  pthread_mutex_lock(&lock);
  struct program *program = (struct program *)map_get(&programs, (uintptr_t)handle);
  pthread_mutex_unlock(&lock);
  return program;
}

static void forget(const void *handle) {
  struct program *program = find(handle);
  if (!program) return;
  pthread_mutex_lock(&lock);
  map_remove(&programs, (uintptr_t)handle);
  pthread_mutex_unlock(&lock);
  buffer_free(&program->parts);
  buffer_free(&program->request);
  buffer_free(&program->results);
  EACH(results, &program->earlier) buffer_free(results);
  free(program->earlier.items);
  free(program);
}

static any_function find_sibling(const void *redirection, const char *name) {
  return redirect_sibling(redirection, name);
}

static int create(void **handle, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names) {
  struct nvrtc nvrtc;
  bool is_usable = nvrtc_find_all(&nvrtc, find_sibling, called);
  int status = ORIGINAL(create)(handle, source, name, header_count, headers, header_names);
  struct program *program = status == NVRTC_OK && is_usable ? malloc(sizeof *program) : NULL;
  if (!program) return status;
  *program = (struct program){nvrtc, .handle = *handle};
  message_add_text(&program->parts, FIELD_NAME, name && *name ? name : NVRTC_DEFAULT_NAME);
  message_add_text(&program->parts, FIELD_SOURCE, source ? source : "");
  for (int i = 0; i < header_count; i++) {
    message_add_text(&program->parts, FIELD_HEADER_NAME, header_names[i] ? header_names[i] : "");
    message_add_text(&program->parts, FIELD_HEADER, headers[i] ? headers[i] : "");
  }
  pthread_mutex_lock(&lock);
  bool is_known = map_set(&programs, (uintptr_t)*handle, (intptr_t)program);
  pthread_mutex_unlock(&lock);
  if (!is_known) free(program);
  return status;
}

static int destroy(void **handle) {
  if (handle) forget(*handle);
  return ORIGINAL(destroy)(handle);
}

/* For what only NVRTC can answer. */
static int compile_after_all(struct program *program) {
  if (!program || !program->is_put_off) return NVRTC_OK;
  program->is_put_off = false;
  SCOPED_FREE word_list options = {0};
  EACH_FIELD(option, &program->request, FIELD_OPTION)
  if (!LIST_TRY_ADD(&options, option.bytes)) return NVRTC_OUT_OF_MEMORY;
  return program->nvrtc.compile(program->handle, (int)options.count, options.items);
}

static int add_expression(void *handle, const char *expression) {
  __typeof__(&add_expression) original = ORIGINAL(add_expression);
  struct program *program = find(handle);
  compile_after_all(program);
  int status = original(handle, expression);
  if (program && status == NVRTC_OK) message_add_text(&program->parts, FIELD_EXPRESSION, expression);
  return status;
}

static int set_callback(void *handle, void *callback, void *payload) {
  struct program *program = find(handle);
  if (program) program->has_callback = true;
  return ORIGINAL(set_callback)(handle, callback, payload);
}

static void start_request(struct program *program, int count, const char *const *options) {
  buffer_free(&program->request);
  buffer_add(&program->request, program->parts.data, program->parts.size);
  program->request.failed |= program->parts.failed;
  for (int i = 0; i < count; i++) {
    program->request.failed |= !options || !options[i];
    if (!program->request.failed) message_add_text(&program->request, FIELD_OPTION, options[i]);
  }
  surroundings_add(&program->nvrtc, &program->request);
}

static int compile_beside(struct program *program, int socket) {
  bool has_answer = message_send(socket, &program->request) && message_receive(socket, &program->results);
  if (!program->has_callback && message_get(&program->results, FIELD_IS_WHOLE).bytes) return NVRTC_OK;
  int status = compile_after_all(program);
  if (status != NVRTC_OK) {
    buffer_free(&program->results);
    return status;
  }
  if (!has_answer) attach_failure(message_get(&program->parts, FIELD_NAME).bytes);
  SCOPED(buffer_free) struct buffer plain = {0};
  nvrtc_add_results(&program->nvrtc, program->handle, &program->request, &plain);
  if (has_answer && message_send(socket, &plain)) message_receive(socket, &program->results);
  return status;
}

static int get_results(struct program *program) {
  if (program->results.size && !LIST_TRY_ADD(&program->earlier, program->results))
    buffer_free(&program->results);
  program->results = (struct buffer){0};
  int saved_errno = errno, cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  struct child child;
  child_start(&child);
  int status = compile_beside(program, child.socket);
  child_end(&child);
  attach_notes(message_get(&program->results, FIELD_NOTES));
  pthread_setcancelstate(cancel_state, NULL);
  errno = saved_errno;
  return status;
}

static int compile(void *handle, int count, const char *const *options) {
  __typeof__(&compile) original = ORIGINAL(compile);
  struct program *program = find(handle);
  if (!program) return original(handle, count, options);
  start_request(program, count, options);
  program->is_put_off =
      count >= 0 && !program->request.failed && message_get(&program->parts, FIELD_SOURCE).size;
  if (program->is_put_off) return get_results(program);
  buffer_free(&program->results);
  return original(handle, count, options);
}

/* Its `bytes` are NULL if NVRTC is to answer. */
static struct span output_of(void *handle, enum field field) {
  struct program *program = find(handle);
  if (!program || (field == FIELD_LOG && !message_get(&program->results, FIELD_IS_WHOLE).bytes))
    return (struct span){0};
  if (field == FIELD_PTX && message_get(&program->results, FIELD_WANTS_PTX).bytes) {
    message_add_text(&program->request, FIELD_WANTS_PTX, "");
    get_results(program);
  }
  return message_get(&program->results, field);
}

static enum field field_called(void) {
  return strstr(called->name, "PTX") ? FIELD_PTX : strstr(called->name, "CUBIN") ? FIELD_CUBIN : FIELD_LOG;
}

static int get_size(void *handle, size_t *size) {
  __typeof__(&get_size) original = ORIGINAL(get_size);
  struct span output = output_of(handle, field_called());
  if (!output.bytes || !size) return original(handle, size);
  *size = output.size;
  return NVRTC_OK;
}

static int get(void *handle, char *bytes) {
  __typeof__(&get) original = ORIGINAL(get);
  struct span output = output_of(handle, field_called());
  if (!output.bytes || !bytes) return original(handle, bytes);
  memcpy(bytes, output.bytes, output.size);
  return NVRTC_OK;
}

static int get_lowered_name(void *handle, const char *expression, const char **name) {
  __typeof__(&get_lowered_name) original = ORIGINAL(get_lowered_name);
  struct program *program = find(handle);
  struct span lowered = {0};
  if (program && expression && name) EACH_FIELD(known, &program->request, FIELD_EXPRESSION) {
      lowered = message_next(&program->results, FIELD_LOWERED_NAME, lowered);
      if (!lowered.bytes) break;
      if (!lowered.size || strcmp(known.bytes, expression) != 0) continue;
      *name = lowered.bytes;
      return NVRTC_OK;
    }
  compile_after_all(program);
  return original(handle, expression, name);
}

/* Any other getter, which may be newer than cucov and may ask about a program. */
static intptr_t pass_on(void *first, void *second, void *third, void *fourth, void *fifth, void *sixth) {
  __typeof__(&pass_on) original = ORIGINAL(pass_on);
  compile_after_all(find(first));
  return original(first, second, third, fourth, fifth, sixth);
}

static any_function choose_destination(const struct redirection *redirection) {
  static const struct {
    const char *name;
    any_function function;
  } stand_ins[] = {{"nvrtcCreateProgram", (any_function)create},
                   {"nvrtcDestroyProgram", (any_function)destroy},
                   {"nvrtcAddNameExpression", (any_function)add_expression},
                   {"nvrtcSetFlowCallback", (any_function)set_callback},
                   {"nvrtcCompileProgram", (any_function)compile},
                   {"nvrtcGetProgramLogSize", (any_function)get_size},
                   {"nvrtcGetPTXSize", (any_function)get_size},
                   {"nvrtcGetCUBINSize", (any_function)get_size},
                   {"nvrtcGetProgramLog", (any_function)get},
                   {"nvrtcGetPTX", (any_function)get},
                   {"nvrtcGetCUBIN", (any_function)get},
                   {"nvrtcGetLoweredName", (any_function)get_lowered_name}};
  for (size_t i = 0; i < LENGTH(stand_ins); i++)
    if (!strcmp(stand_ins[i].name, redirection->name)) return stand_ins[i].function;
  return strncmp(redirection->name, "nvrtcGet", strlen("nvrtcGet")) ? redirection->original
                                                                    : (any_function)pass_on;
}

__attribute__((visibility("default"))) any_function cucov_route(struct redirection *redirection) {
  const char *cache = variables_get(JIT_CACHE_VARIABLE), *jit = variables_get("CUCOV_JIT");
  bool is_off = !cache || !*cache || (jit && !strcmp(jit, "0"));
  called = redirection;
  any_function destination = choose_destination(redirection);
  return is_off && destination == (any_function)create ? redirection->original : destination;
}
