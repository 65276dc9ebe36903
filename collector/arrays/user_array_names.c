#include "collector/arrays/user_array_names.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/symbol_names.h"
#include "collector/arrays/targets.h"
#include "collector/base/output.h"
#include "common/buffer.h"

enum { MAX_NEAR_TEXT = 200 };

struct requested_array {
  struct user_name user;
  unsigned copies[2]; /* by side */
  struct array *on_device;
  bool shadowed;
  size_t shadow_size;
  struct buffer near; /* ", one, other," */
};

static struct {
  LIST(struct requested_array) requests; /* complete before anything points into it */
  const char *loss;
} state;

static bool cut_suffix(char *item, const char *suffix) {
  size_t length = strlen(item), cut = strlen(suffix);
  if (length <= cut || strcmp(item + length - cut, suffix) || item[length - cut - 1] == ':') return false;
  item[length - cut] = '\0';
  return true;
}

static bool has_lone_colon(const char *name) {
  for (const char *colon = strchr(name, ':'); colon; colon = strchr(colon + 2, ':'))
    if (colon[1] != ':') return true;
  return false;
}

static void keep_request(struct requested_array request) {
  char *name = strdup(request.user.name);
  request.user.name = name;
  if (name && LIST_TRY_ADD(&state.requests, request))
    return; /* NOLINT(clang-analyzer-unix.Malloc): the list has it */
  free(name);
  problem_out_of_memory();
}

/* item = symbol [":bits" | ":bytes"] [":isolate" | ":readonly"] */
static void add_request(char *item) {
  struct requested_array request = {.user.is_isolated =
                                        !cut_suffix(item, ":readonly") && cut_suffix(item, ":isolate")};
  if (!cut_suffix(item, ":bits") && cut_suffix(item, ":bytes")) request.user.form = FORM_BYTES;
  request.user.name = strncmp(item, "::", 2) ? item : item + 2;
  EACH(earlier, &state.requests)
    if (!strcmp(earlier->user.name, request.user.name)) return;
  if (has_lone_colon(item) || !*request.user.name)
    problem(PROBLEM_INCOMPLETE, "array-setting",
            "CUCOV_ARRAY has \"%s\"; write SYMBOL, SYMBOL:bits or SYMBOL:bytes, with :isolate or :readonly "
            "last if needed",
            item);
  else
    keep_request(request);
}

void user_names_start(const char *list) {
  char *rest = NULL;
  char *text = list ? strdup(list) : NULL;
  for (char *item = text ? strtok_r(text, ", ", &rest) : NULL; item; item = strtok_r(NULL, ", ", &rest))
    add_request(item);
  free(text);
}

bool user_names_exist(void) {
  return state.requests.count != 0;
}

static void remember_near(struct requested_array *request, const char *name) {
  if (request->near.size > MAX_NEAR_TEXT || !is_near_name(request->user.name, name)) return;
  SCOPED(buffer_free) struct buffer item = {0};
  buffer_printf(&item, " %s,", name);
  if (!strstr(buffer_text(&request->near), buffer_text(&item)))
    buffer_add_text(&request->near, buffer_text(&item));
}

const struct user_name *user_names_match(const char *symbol) {
  char name[MAX_SOURCE_NAME];
  bool has_name = state.requests.count && source_name(symbol, name);
  EACH(request, &state.requests)
    if (!strcmp(symbol, request->user.name) || (has_name && !strcmp(name, request->user.name)))
      return &request->user;
  EACH(request, &state.requests)
    if (has_name && !request->copies[SIDE_DEVICE] && !request->copies[SIDE_HOST])
      remember_near(request, name);
  return NULL;
}

static struct array *declare(const struct user_name *user, enum side side, size_t size) {
  size_t probes = probes_in(user->form, size);
  if (size > MAX_USER_PROBES || probes > MAX_USER_PROBES) {
    problem(PROBLEM_INCOMPLETE, "array-too-large", "%s has %zu probes, and CUCOV_ARRAY takes at most %d",
            user->name, probes, MAX_USER_PROBES);
    return NULL;
  }
  struct array *array = array_of_program(user->name, side, probes);
  if (array) array_set_cause(array, side == SIDE_DEVICE && !user->is_isolated ? state.loss : NULL);
  return array;
}

struct array *user_name_found(const struct user_name *user, enum side side, size_t size) {
  struct requested_array *request = (struct requested_array *)user;
  if (++request->copies[side] == 2 && side == SIDE_DEVICE)
    problem(PROBLEM_PRINTED, "array-copies",
            "several files have a private copy of %s, and all are collected. If they are meant to share one, "
            "-rdc=true is missing: without it, the program's own reads see only the copy in the file that "
            "reads, and miss what kernels in other files set",
            user->name);
  struct array *array = declare(user, side, size);
  if (side == SIDE_DEVICE && array) request->on_device = array;
  return array;
}

void user_names_give_up(const char *cause) {
  state.loss = cause;
  EACH(request, &state.requests)
    if (request->on_device && !request->user.is_isolated) array_set_cause(request->on_device, cause);
}

void user_name_shadowed(const struct user_name *user, size_t size) {
  struct requested_array *request = (struct requested_array *)user;
  request->shadowed = true;
  if (size > request->shadow_size) request->shadow_size = size;
}

static void report_unloaded(const struct requested_array *request) {
  struct array *array =
      request->shadow_size ? declare(&request->user, SIDE_DEVICE, request->shadow_size) : NULL;
  if (array) array_set_cause(array, targets_common_cause());
  problem(PROBLEM_NOTED, "array-not-loaded", "a process never loaded the device code that holds %s",
          request->user.name);
}

static void report_missing(const struct requested_array *request) {
  if (request->near.size)
    problem(PROBLEM_PRINTED, "array-not-found",
            "CUCOV_ARRAY names %s, which is in no loaded module and no host symbol table; near names:%.*s",
            request->user.name, (int)request->near.size - 1, request->near.data);
  else
    problem(PROBLEM_PRINTED, "array-not-found",
            "CUCOV_ARRAY names %s, which is in no loaded module and no host symbol table, and no name is "
            "near it; check the spelling and the namespace, and that the program is not stripped and does "
            "not close the array's library",
            request->user.name);
}

void user_names_finish(void) {
  EACH(request, &state.requests) {
    if (request->copies[SIDE_DEVICE] || request->copies[SIDE_HOST]) continue;
    if (request->shadowed)
      report_unloaded(request);
    else
      report_missing(request);
  }
}
