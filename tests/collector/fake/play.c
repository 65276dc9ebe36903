/* A CUDA program for the fake driver. Each argument is a step: a verb from `verbs`, and its operands. */
#include <cucov.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/collector/fake/fake.h"

CUCOV_NAME_DEVICE(4000, "never set");
unsigned char host_bits[2];

static CUcontext contexts[8];
static CUmodule modules[8];
static CUmodule loaded[MAX_MODULES];
static int current, context_count, load_count;
static struct CUgraphExec_st graph;
static void *library;
__attribute__((visibility("default"))) char **play_steps;

/* The program's own SQLite, which the collector must never reach. */
__attribute__((visibility("default"))) int sqlite3_open_v2(void) {
  abort();
}

static struct job job_of(const char *probes, enum conduct conduct) {
  struct job job = {.conduct = conduct};
  for (char *end; *probes; probes = end) job.probes[job.probe_count++] = strtoul(probes, &end, 10);
  return job;
}

static int number(const char *text) {
  return (int)strtol(text, NULL, 10);
}

static void launch_job(struct job job, unsigned blocks, unsigned threads, CUstream stream) {
  CUlaunchConfig config = {.gridDimX = blocks, .blockDimX = threads, .hStream = stream};
  cuLaunchKernelEx(&config, &modules[current]->kernel, (void *[]){&job}, NULL);
}

#define VERB(name) static void do_##name(const char *operands __attribute__((unused)))

VERB(init) {
  cuInit(0);
}
VERB(context) {
  contexts[current = context_count++] = fake_context_create(number(operands));
}
VERB(use) {
  cuCtxSetCurrent(contexts[current = number(operands)]);
}
VERB(destroy) {
  cuCtxDestroy(contexts[current]);
}
VERB(reset) {
  fake_context_reset(contexts[current]);
}
VERB(load) {
  if (cuModuleLoad(&modules[current], operands)) abort();
  loaded[load_count++] = modules[current];
}
VERB(load_data) {
  if (fake_load_from_memory(&modules[current], operands)) abort();
}
VERB(module) {
  modules[current] = loaded[number(operands)];
}
VERB(print_lookups) {
  fprintf(stderr, "%u\n", fake_lookups);
}
VERB(unload) {
  cuModuleUnload(modules[current]);
}
VERB(unload_library) {
  fake_unload_library(modules[current]);
}
VERB(launch) {
  launch_job(job_of(operands, ENDS), 1, 1, NULL);
}
VERB(hang) {
  launch_job(job_of(operands, HANGS), 1, 1, NULL);
}
VERB(fault) {
  launch_job(job_of(operands, FAULTS), 1, 1, NULL);
}
VERB(overflow) {
  launch_job(job_of(operands, OVERFLOWS), 1, 1, NULL);
}
VERB(child) {
  launch_job(job_of(operands, LAUNCHES), 1, 1, NULL);
}
VERB(refused) {
  launch_job(job_of(operands, ENDS), 0, 1, NULL);
}
VERB(captured) {
  launch_job(job_of(operands, ENDS), 1, 1, CU_STREAM_PER_THREAD);
}
VERB(hold) {
  fake_hold();
}
VERB(release) {
  fake_release();
}
VERB(sync) {
  cuCtxSynchronize();
}
VERB(record) {
  cuEventRecord((CUevent)contexts[current], NULL);
}
VERB(event) {
  cuEventSynchronize((CUevent)contexts[current]);
}
VERB(node) {
  fake_graph_add(&graph, &modules[current]->kernel, job_of(operands, ENDS));
}
VERB(clear_graph) {
  graph.count = 0;
}
VERB(conditional) {
  fake_graph_add(&graph, &modules[current]->kernel, job_of(operands, CONDITIONAL));
}

/* The operand is how many copies come before the kernels. */
VERB(instantiate) {
  graph.copies = number(operands);
  fake_graph_instantiate(&graph);
}

/* The operands become the probes of the graph's last node. */
VERB(replay) {
  if (*operands) graph.jobs[graph.count - 1] = job_of(operands, graph.jobs[graph.count - 1].conduct);
  cuGraphLaunch(&graph, NULL);
}

/* Replay i sets probe 100 + i % 97. */
VERB(replays) {
  struct job *last = &graph.jobs[graph.count - 1];
  for (int i = 0; i < number(operands); i++) {
    *last = (struct job){last->conduct, {100 + i % 97}, 1};
    cuGraphLaunch(&graph, NULL);
  }
}

VERB(print_variable) {
  fprintf(stderr, "%s\n", getenv(operands) ? getenv(operands) : "unset");
}

static int launches_a_thread;

/* Threads 0 and 1 each replay a graph of one node. Launch i of a thread sets probe 100 * thread + i % 97. */
static void *launch_many(void *argument) {
  unsigned thread = (uintptr_t)argument;
  static struct CUgraphExec_st graphs[2];
  cuCtxSetCurrent(contexts[current]);
  if (thread < 2) fake_graph_add(&graphs[thread], &modules[current]->kernel, job_of("", ENDS));
  for (int i = 0; i < launches_a_thread; i++) {
    struct job job = {ENDS, {100 * thread + i % 97}, 1};
    if (thread >= 2) {
      launch_job(job, 1, thread, NULL);
      continue;
    }
    graphs[thread].jobs[0] = job;
    cuGraphLaunch(&graphs[thread], NULL);
  }
  return NULL;
}

/* Launch i sets probe 2000 + i % 97, and is waited for. */
VERB(waited) {
  for (int i = 0; i < number(operands); i++) {
    launch_job((struct job){ENDS, {2000 + i % 97}, 1}, 1, 1, NULL);
    cuCtxSynchronize();
  }
}

VERB(many) {
  pthread_t threads[10];
  launches_a_thread = number(operands) / 10;
  for (uintptr_t i = 0; i < 10; i++) pthread_create(&threads[i], NULL, launch_many, (void *)i);
  for (int i = 0; i < 10; i++) pthread_join(threads[i], NULL);
}

static void ignore(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *call) {
  (void)data, (void)domain, (void)id, (void)call;
}

VERB(subscribe) {
  cuptiSubscribe(&(CUpti_SubscriberHandle){0}, ignore, NULL);
}
VERB(disable) {
  cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}
VERB(finalize) {
  cuptiFinalize();
}

VERB(test) {
  cucov_set_test(*operands ? operands : NULL);
}
VERB(hit) {
  CUCOV_HIT(number(operands));
}
VERB(mark) {
  host_bits[number(operands) / 8] |= 1 << number(operands) % 8;
}
VERB(dlopen) {
  if (!(library = dlopen(operands, RTLD_NOW))) abort();
}
VERB(tool) {
  ((void (*)(const char *))dlsym(library, "tool_step"))(operands);
}
VERB(dlclose) {
  dlclose(library);
}
VERB(chdir) {
  if (chdir(operands)) abort();
}
VERB(sleep) {
  usleep(1000 * number(operands));
}
VERB(wait_for_file) {
  while (access(operands, F_OK)) usleep(1000);
}
VERB(exit) {
  exit(number(operands));
}
VERB(_exit) {
  _exit(number(operands));
}
VERB(exec) {
  execlp("true", "true", NULL);
}
VERB(pthread_exit) {
  pthread_exit(NULL);
}
VERB(raise) {
  signal(number(operands), SIG_DFL), raise(number(operands));
}
VERB(limit_files) {
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){number(operands), RLIM_INFINITY});
}

/* No file can be opened from here on, as after chroot or setuid. */
VERB(jail) {
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
}

VERB(break_stderr) {
  int ends[2];
  if (pipe(ends) || close(ends[0]) || dup2(ends[1], STDERR_FILENO) < 0) abort();
}

VERB(ready) {
  puts("ready");
  fflush(stdout);
  sleep(60);
}

/* Adds 1 to the int in a file, with no call but the first time. */
VERB(count) {
  static volatile int *count;
  if (!count)
    count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, open(operands, O_RDWR), 0);
  ++*count;
}

/* The child goes on with the steps, and the parent skips as many as the operand says. */
VERB(fork) {
  int status;
  if (!fork()) return;
  if (wait(&status) < 0 || status) abort();
  play_steps += number(operands);
}

static void *exit_with(void *status) {
  cuCtxSetCurrent(contexts[current]);
  exit((int)(intptr_t)status);
}

VERB(exit_in_thread) {
  pthread_t thread;
  pthread_create(&thread, NULL, exit_with, (void *)(intptr_t)number(operands));
  pause();
}

static void *launch_one(void *probes) {
  cuCtxSetCurrent(contexts[current]);
  do_launch(probes);
  return NULL;
}

VERB(launch_in_thread) {
  pthread_t thread;
  pthread_create(&thread, NULL, launch_one, (void *)operands);
  pthread_join(thread, NULL);
}

static void *launch_while_cancelled(void *probes) {
  cuCtxSetCurrent(contexts[current]);
  pthread_cancel(pthread_self());
  do_launch(probes);
  cuCtxSynchronize();
  return NULL;
}

VERB(cancelled) {
  pthread_t thread;
  pthread_create(&thread, NULL, launch_while_cancelled, (void *)operands);
  pthread_join(thread, NULL);
}

static void exit_on_signal(int number) {
  exit(number); /* NOLINT(bugprone-signal-handler): programs do this */
}

static void fork_on_signal(int number) {
  if (!fork()) _exit(0);
  _exit(number);
}

/* The operands are the milliseconds, and then "fork" if the handler is to do that. */
VERB(name_tests_until_alarm) {
  cucov_set_test(NULL);
  signal(SIGALRM, strstr(operands, "fork") ? fork_on_signal : exit_on_signal);
  ualarm(1000 * number(operands), 0);
  for (;;) cucov_set_test(NULL);
}

static void launch_late(void) {
  do_launch("77");
  CUCOV_HIT(78);
}

VERB(launch_at_exit) {
  atexit(launch_late);
}

static void play(const char *step) {
#define ROW(name) \
  { #name, do_##name }
  static const struct {
    const char *name;
    void (*act)(const char *);
  } verbs[] = {ROW(init),           ROW(context),        ROW(use),
               ROW(destroy),        ROW(reset),          ROW(load),
               ROW(load_data),      ROW(module),         ROW(print_lookups),
               ROW(unload),         ROW(unload_library), ROW(launch),
               ROW(hang),           ROW(fault),          ROW(overflow),
               ROW(child),          ROW(refused),        ROW(captured),
               ROW(hold),           ROW(release),        ROW(replays),
               ROW(print_variable), ROW(sync),           ROW(record),
               ROW(event),          ROW(count),          ROW(launch_in_thread),
               ROW(node),           ROW(clear_graph),    ROW(conditional),
               ROW(instantiate),    ROW(replay),         ROW(many),
               ROW(waited),         ROW(subscribe),      ROW(disable),
               ROW(finalize),       ROW(test),           ROW(hit),
               ROW(mark),           ROW(dlopen),         ROW(dlclose),
               ROW(tool),           ROW(chdir),          ROW(sleep),
               ROW(wait_for_file),  ROW(exit),           ROW(_exit),
               ROW(exec),           ROW(pthread_exit),   ROW(raise),
               ROW(limit_files),    ROW(jail),           ROW(break_stderr),
               ROW(cancelled),      ROW(ready),          ROW(fork),
               ROW(exit_in_thread), ROW(launch_at_exit), ROW(name_tests_until_alarm)};
  size_t length = strcspn(step, " ");
  for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++) {
    if (strlen(verbs[i].name) != length || strncmp(verbs[i].name, step, length)) continue;
    verbs[i].act(step + length + (step[length] != 0));
    return;
  }
  abort();
}

int main(int argc, char **argv) {
  (void)argc;
  for (play_steps = argv + 1; *play_steps; play_steps++) play(*play_steps);
}
