#include "collector/arrays/user_array_names.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/symbol_names.h"
#include "collector/arrays/targets.h"
#include "collector/base/list.h"
#include "collector/base/output.h"

enum { MAX_NEAR_TEXT = 200 };

struct wish {
  struct own_name own;
  unsigned copies[2]; /* by side */
  struct array *on_device;
  bool shadowed;
  size_t shadow_size;
  struct buffer near; /* ", one, other," */
};

static struct buffer wishes; /* struct wish; complete before anything points into it */
static const char *loss;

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

static void keep_wish(struct wish wish) {
  char *name = strdup(wish.own.name);
  wish.own.name = name;
  if (name && list_add(&wishes, &wish, sizeof wish))
    return; /* NOLINT(clang-analyzer-unix.Malloc): the list has it */
  free(name);
  problem_out_of_memory();
}

/* item = symbol [":bits" | ":bytes"] [":isolate" | ":readonly"] */
static void add_wish(char *item) {
  struct wish wish = {.own.is_isolated = !cut_suffix(item, ":readonly") && cut_suffix(item, ":isolate")};
  if (!cut_suffix(item, ":bits") && cut_suffix(item, ":bytes")) wish.own.form = FORM_BYTES;
  wish.own.name = strncmp(item, "::", 2) ? item : item + 2;
  EACH_ITEM(struct wish, earlier, &wishes)
    if (!strcmp(earlier->own.name, wish.own.name)) return;
  if (has_lone_colon(item) || !*wish.own.name)
    problem(PROBLEM_INCOMPLETE, "array-setting",
            "CUCOV_ARRAY has \"%s\"; write SYMBOL, SYMBOL:bits or SYMBOL:bytes, with :isolate or :readonly "
            "last if needed",
            item);
  else
    keep_wish(wish);
}

void own_names_start(const char *list) {
  char *rest = NULL;
  char *text = list ? strdup(list) : NULL;
  for (char *item = text ? strtok_r(text, ", ", &rest) : NULL; item; item = strtok_r(NULL, ", ", &rest))
    add_wish(item);
  free(text);
}

bool own_names_exist(void) {
  return wishes.size != 0;
}

static void remember_near(struct wish *wish, const char *name) {
  if (wish->near.size > MAX_NEAR_TEXT || !is_near_name(wish->own.name, name)) return;
  struct buffer item = {0};
  buffer_printf(&item, " %s,", name);
  if (!strstr(buffer_text(&wish->near), buffer_text(&item))) buffer_add_text(&wish->near, buffer_text(&item));
  buffer_free(&item);
}

const struct own_name *own_names_match(const char *symbol) {
  char name[MAX_SOURCE_NAME];
  bool has_name = wishes.size && source_name(symbol, name);
  EACH_ITEM(struct wish, wish, &wishes)
    if (!strcmp(symbol, wish->own.name) || (has_name && !strcmp(name, wish->own.name))) return &wish->own;
  EACH_ITEM(struct wish, wish, &wishes)
    if (has_name && !wish->copies[SIDE_DEVICE] && !wish->copies[SIDE_HOST]) remember_near(wish, name);
  return NULL;
}

static struct array *declare(const struct own_name *own, enum side side, size_t size) {
  size_t probes = probes_in(own->form, size);
  if (size > MAX_OWN_PROBES || probes > MAX_OWN_PROBES) {
    problem(PROBLEM_INCOMPLETE, "array-too-large", "%s has %zu probes, and CUCOV_ARRAY takes at most %d",
            own->name, probes, MAX_OWN_PROBES);
    return NULL;
  }
  struct array *array = array_of_program(own->name, side, probes);
  if (array) array_set_cause(array, side == SIDE_DEVICE && !own->is_isolated ? loss : NULL);
  return array;
}

struct array *own_name_found(const struct own_name *own, enum side side, size_t size) {
  struct wish *wish = (struct wish *)own;
  if (++wish->copies[side] == 2 && side == SIDE_DEVICE)
    problem(PROBLEM_PRINTED, "array-copies",
            "several files have a private copy of %s, and all are collected. If they are meant to share one, "
            "-rdc=true is missing: without it, the program's own reads see only the copy in the file that "
            "reads, and miss what kernels in other files set",
            own->name);
  struct array *array = declare(own, side, size);
  if (side == SIDE_DEVICE && array) wish->on_device = array;
  return array;
}

void own_names_give_up(const char *cause) {
  loss = cause;
  EACH_ITEM(struct wish, wish, &wishes)
    if (wish->on_device && !wish->own.is_isolated) array_set_cause(wish->on_device, cause);
}

void own_name_shadowed(const struct own_name *own, size_t size) {
  struct wish *wish = (struct wish *)own;
  wish->shadowed = true;
  if (size > wish->shadow_size) wish->shadow_size = size;
}

static void report_unloaded(const struct wish *wish) {
  struct array *array = wish->shadow_size ? declare(&wish->own, SIDE_DEVICE, wish->shadow_size) : NULL;
  if (array) array_set_cause(array, targets_common_cause());
  problem(PROBLEM_NOTED, "array-not-loaded", "a process never loaded the device code that holds %s",
          wish->own.name);
}

static void report_missing(const struct wish *wish) {
  if (wish->near.size)
    problem(PROBLEM_PRINTED, "array-not-found",
            "CUCOV_ARRAY names %s, which is in no loaded module and no host symbol table; near names:%.*s",
            wish->own.name, (int)wish->near.size - 1, wish->near.data);
  else
    problem(PROBLEM_PRINTED, "array-not-found",
            "CUCOV_ARRAY names %s, which is in no loaded module and no host symbol table, and no name is "
            "near it; check the spelling and the namespace, and that the program is not stripped and does "
            "not close the array's library",
            wish->own.name);
}

void own_names_finish(void) {
  EACH_ITEM(struct wish, wish, &wishes) {
    if (wish->copies[SIDE_DEVICE] || wish->copies[SIDE_HOST]) continue;
    if (wish->shadowed)
      report_unloaded(wish);
    else
      report_missing(wish);
  }
}
