#include "instrument/fit/usage.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/system/file.h"
#include "common/system/subprocess.h"
#include "instrument/base/workspace.h"
#include "instrument/fit/occupancy.h"

struct job {
  char *input, *output;
  struct running ptxas;
};

/* The name that follows `label` in the line, or nothing. */
static struct span name_after(struct span line, const char *label) {
  const char *at = memmem(line.bytes, line.size, label, strlen(label));
  if (!at) return (struct span){0};
  at += strlen(label);
  return (struct span){at, strcspn(at, "'\n")};
}

/* A cubin has no frames for the copies within a kernel, so they come from the messages of -v. */
static void read_frames(struct resource_usage *usage) {
  struct frame frame = {0};
  for (const char *at = buffer_text(&usage->messages); *at; at += *at == '\n') {
    struct span line = {at, strcspn(at, "\n")};
    struct span kernel = name_after(line, "Compiling entry function '");
    struct span function = name_after(line, "Function properties for ");
    if (kernel.size) frame.kernel = kernel;
    if (function.size) frame.function = function;
    if (span_holds(line, " bytes stack frame")) {
      frame.bytes = (unsigned)strtoul(at + strcspn(at, "0123456789"), NULL, 10);
      LIST_ADD(&usage->frames, frame);
    }
    at += line.size;
  }
}

void usage_add_kernel(struct buffer *list, const struct ptx_function *kernel) {
  buffer_printf(list, "%s%.*s", list->size ? "," : "", SPAN(kernel->name));
}

struct buffer usage_list_kernels(const struct ptx *ptx, const bool *wanted) {
  struct buffer names = {0};
  for (size_t i = 0; i < ptx->functions.count; i++)
    if (wanted[i]) usage_add_kernel(&names, &ptx->functions.items[i]);
  return names;
}

static struct job start(const struct targets *targets, const struct usage_request *request, size_t number) {
  struct job job = {workspace_path("%d.%zu.ptx", getpid(), number),
                    workspace_path("%d.%zu.cubin", getpid(), number), .ptxas = {0}};
  struct error ignored; /* ptxas then fails */
  if (request->ptx->failed || !file_write(job.input, request->ptx->data, request->ptx->size, &ignored))
    unlink(job.input);
  struct command_line ptxas =
      command_copy((char *[]){getenv(REAL_PTXAS_VARIABLE), "-arch", (char *)request->target->arch, "-v",
                              job.input, "-o", job.output, NULL});
  for (size_t i = 0; i < targets->options.count; i++) command_add(&ptxas, targets->options.items[i]);
  if (request->kernels && strlen(request->kernels) < USAGE_MOST_LIST_BYTES) {
    command_add(&ptxas, "--entry");
    command_add(&ptxas, request->kernels);
  }
  job.ptxas = subprocess_start((struct subprocess){.command = ptxas.words.items, .captures = true});
  command_free(&ptxas);
  return job;
}

static void finish(struct job *job, struct resource_usage *usage) {
  struct outcome outcome = subprocess_finish(&job->ptxas);
  struct error ignored;
  usage->messages = outcome.errors;
  buffer_add(&usage->messages, buffer_text(&outcome.output), outcome.output.size);
  buffer_free(&outcome.output);
  usage->has_failed = !outcome_is_good(&outcome) || !file_read(job->output, &usage->cubin, &ignored);
  unlink(job->input);
  unlink(job->output);
  free(job->input);
  free(job->output);
}

size_t usage_jobs_at_once(const struct targets *targets) {
  if (targets->assemble) return 1;
  cpu_set_t processors;
  size_t count = sched_getaffinity(0, sizeof processors, &processors) ? 1 : (size_t)CPU_COUNT(&processors);
  return count < SUBPROCESS_MAX_RUNNING ? count : SUBPROCESS_MAX_RUNNING - 1; /* cicc may be running */
}

static void run_ptxas(const struct targets *targets, const struct usage_request *requests, size_t count) {
  struct job *jobs = must_calloc(count + 1, sizeof *jobs);
  size_t width = usage_jobs_at_once(targets);
  for (size_t started = 0, done = 0; done < count; done++) {
    for (; started < count && started - done < width; started++)
      jobs[started] = start(targets, &requests[started], started);
    finish(&jobs[done], requests[done].usage);
  }
  free(jobs);
}

void usage_measure(const struct targets *targets, const struct usage_request *requests, size_t count) {
  if (targets->assemble)
    targets->assemble(targets->context, requests, count);
  else
    run_ptxas(targets, requests, count);
  for (size_t i = 0; i < count; i++) read_frames(requests[i].usage);
}

void usage_join(struct resource_usage *usage, struct resource_usage more) {
  struct resource_usage *earlier = must_calloc(1, sizeof *earlier);
  *earlier = *usage;
  *usage = more;
  usage->earlier = earlier;
  usage->has_failed |= earlier->has_failed;
}

void usage_free(struct resource_usage *usage) {
  if (usage->earlier) usage_free(usage->earlier);
  free(usage->earlier);
  buffer_free(&usage->cubin);
  buffer_free(&usage->messages);
  free(usage->frames.items);
  *usage = (struct resource_usage){0};
}

unsigned usage_registers(const struct resource_usage *usage, struct span function) {
  struct elf cubin;
  unsigned count = 0;
  for (; usage && !count; usage = usage->earlier)
    if (elf_open(&cubin, usage->cubin.data, usage->cubin.size)) count = registers_of(&cubin, function);
  return count;
}

unsigned usage_frame(const struct resource_usage *usage, struct span function) {
  unsigned largest = 0;
  for (size_t i = 0; i < usage->frames.count; i++) {
    const struct frame *frame = &usage->frames.items[i];
    if (span_equal(frame->function, function) && frame->bytes > largest) largest = frame->bytes;
  }
  return largest;
}

unsigned usage_frame_like(const struct resource_usage *usage, const struct frame *wanted) {
  unsigned smallest = UINT_MAX;
  for (size_t i = 0; i < usage->frames.count; i++) {
    const struct frame *frame = &usage->frames.items[i];
    if (!span_equal(frame->function, wanted->function)) continue;
    if (span_equal(frame->kernel, wanted->kernel)) return frame->bytes;
    if (frame->bytes < smallest) smallest = frame->bytes;
  }
  return smallest == UINT_MAX ? 0 : smallest;
}
