/* blob    = magic, body size (u64), body hash (u64), body
 * body    = version, head, section...
 * section = tag, size, list; a list starts with its length
 *
 * A reader skips a section whose tag it does not know. So what merely adds to the sites, like the
 * trees of their decisions or the text of a generated file, takes a new tag and no new version. Version 1
 * had the first four lists in order, with no tags or sizes. */
#include "common/binary/notes.h"

#include <stdlib.h>
#include <string.h>

#include "common/binary/reader.h"
#include "common/hash.h"

enum { MAGIC_SIZE = sizeof NOTES_MAGIC - 1, FRAME_SIZE = MAGIC_SIZE + 16 };
enum section {
  SECTION_FILES,
  SECTION_SITES,
  SECTION_PROBLEMS,
  SECTION_WEAK_SYMBOLS,
  SECTION_EXCLUDE,
  SECTION_FUNCTIONS,
  SECTION_CALLS,
  SECTION_EXTENTS,
  SECTION_SYSTEM_FILES,
  SECTION_INPUTS,
  SECTION_OTHER_NAMES,
  SECTION_WHOLE_BUILD,
  SECTION_KERNELS,
  SECTION_TEXTS
};

/* What a site of each kind holds. The database lists the kinds too, in item_kind. */
static const struct {
  bool has_text, has_decision;
} kinds[SITE_KINDS] = {[SITE_LINE] = {false, false},
                       [SITE_FUNCTION] = {true, false},
                       [SITE_BRANCH] = {true, true},
                       [SITE_CONDITION] = {true, true},
                       [SITE_MCDC] = {true, true}};

static void encode_site(const struct site *site, struct buffer *out) {
  buffer_add_varint(out, site->kind * 2 + (site->cause != NULL));
  buffer_add_varint(out, site->file);
  buffer_add_varint(out, site->line);
  buffer_add_varint(out, site->last_line > site->line ? site->last_line - site->line : 0);
  buffer_add_varint(out, (uint32_t)(site->probe + 1));
  if (kinds[site->kind].has_decision) {
    buffer_add_varint(out, site->position);
    buffer_add_varint(out, site->outcome);
    buffer_add_u64(out, site->decision);
  }
  if (kinds[site->kind].has_text) buffer_add_string(out, site->text);
  if (site->cause) buffer_add_string(out, site->cause);
}

static struct site decode_site(struct reader *in, uint32_t version, const struct notes *notes) {
  uint32_t flags = read_varint32(in);
  if (version == 1) flags = (flags & 3) * 2 + (flags >> 2 & 1);
  in->failed |= flags / 2 >= SITE_KINDS;
  struct site site = {.kind = in->failed ? SITE_LINE : flags / 2, .text = ""};
  site.file = read_varint32(in);
  site.line = read_varint32(in);
  site.last_line = site.line + read_varint32(in);
  site.probe = read_varint32(in) - 1;
  if (kinds[site.kind].has_decision) {
    site.position = read_varint32(in);
    site.outcome = read_varint32(in);
    site.decision = read_u64(in);
  }
  if (kinds[site.kind].has_text) site.text = read_string(in);
  if (flags & 1) site.cause = read_string(in);
  if (site.file >= notes->file_count || site.last_line < site.line) in->failed = true;
  if (site.probe != NOTES_NO_PROBE && site.probe >= notes->probe_count) in->failed = true;
  return site;
}

static void encode_function(const struct notes_function *function, struct buffer *out) {
  buffer_add_u64(out, function->symbol);
  buffer_add_varint(out, function->first_word);
  buffer_add_varint(out, function->word_count);
  buffer_add_varint(out, (uint32_t)(function->failure_probe + 1));
  buffer_add_varint(out, function->is_kernel + 2 * function->is_shared + 4 * function->always_reports);
}

static struct notes_function decode_function(struct reader *in, const struct notes *notes) {
  struct notes_function function = {.symbol = read_u64(in)};
  function.first_word = read_varint32(in);
  function.word_count = read_varint32(in);
  function.failure_probe = read_varint32(in) - 1;
  uint32_t flags = read_varint32(in);
  function.is_kernel = flags & 1;
  function.is_shared = flags & 2;
  function.always_reports = flags & 4;
  in->failed |= (uint64_t)function.first_word + function.word_count > notes->probe_count / 32;
  return function;
}

static void decode_calls(struct reader *in, struct notes *notes) {
  for (size_t i = 0; i < notes->call_count; i++) {
    struct notes_call *call = &notes->calls[i];
    call->caller = read_varint32(in);
    call->symbol = read_u64(in);
    in->failed |= call->caller >= notes->function_count || (i && call->caller < call[-1].caller);
  }
}

static void encode_kernel(const struct notes_kernel *kernel, struct buffer *out) {
  buffer_add_string(out, kernel->symbol);
  buffer_add_varint(out, kernel->function);
  buffer_add_varint(out, (uint32_t)(kernel->file + 1));
  buffer_add_varint(out, kernel->line);
  buffer_add_string(out, kernel->cause ? kernel->cause : "");
}

static struct notes_kernel decode_kernel(struct reader *in, const struct notes *notes) {
  struct notes_kernel kernel = {.symbol = read_string(in)};
  kernel.function = read_varint32(in);
  kernel.file = read_varint32(in) - 1;
  kernel.line = read_varint32(in);
  const char *cause = read_string(in);
  kernel.cause = *cause ? cause : NULL;
  in->failed |= kernel.function >= notes->function_count ||
                (kernel.file != NOTES_NO_FILE && kernel.file >= notes->file_count);
  return kernel;
}

/* One for each outcome among the sites. Gives their number, or 0 if none is known. */
static size_t encode_extents(const struct notes *notes, struct buffer *out) {
  size_t count = 0;
  bool is_any_known = false;
  for (const struct site *site = notes->sites; site != notes->sites + notes->site_count; site++) {
    if (!kinds[site->kind].has_decision) continue;
    buffer_add_varint(out, site->extent.begin);
    buffer_add_varint(out, site->extent.end - site->extent.begin);
    is_any_known |= site->extent.end != 0;
    count++;
  }
  return is_any_known ? count : 0;
}

static void decode_extents(struct reader *in, struct notes *notes) {
  size_t left = read_count(in);
  for (size_t i = 0; i < notes->site_count; i++) {
    if (!kinds[notes->sites[i].kind].has_decision) continue;
    struct extent *extent = &notes->sites[i].extent;
    extent->begin = read_varint32(in);
    extent->end = extent->begin + read_varint32(in);
    in->failed |= !left-- || extent->end < extent->begin;
  }
}

/* Moves `list`, which holds `count` encoded items, to `body`. */
static void add_section(struct buffer *body, enum section tag, size_t count, struct buffer *list) {
  struct buffer length = {0};
  buffer_add_varint(&length, count);
  buffer_add_varint(body, tag);
  buffer_add_varint(body, length.size + list->size);
  buffer_add_varint(body, count);
  buffer_add(body, list->data, list->size);
  body->failed |= length.failed || list->failed;
  buffer_free(&length);
  buffer_free(list);
}

/* It empties `list` either way, since the next section starts from it. */
static void add_section_if_any(struct buffer *body, enum section tag, size_t count, struct buffer *list) {
  if (count) add_section(body, tag, count, list);
  buffer_free(list);
}

static void encode_file(const struct notes_file *file, struct buffer *out) {
  buffer_add_string(out, file->path);
  buffer_add_u64(out, file->hash);
}

/* Moves `body` to `out`, and gives its id. */
static uint64_t add_blob(struct buffer *out, struct buffer *body) {
  uint64_t id = hash_bytes(body->data, body->size);
  buffer_add(out, NOTES_MAGIC, MAGIC_SIZE);
  buffer_add_u64(out, body->size);
  buffer_add_u64(out, id);
  buffer_add(out, body->data, body->size);
  out->failed |= body->failed;
  buffer_free(body);
  return id;
}

void notes_encode(struct notes *notes, struct buffer *out) {
  struct buffer body = {0}, list = {0};
  buffer_add_varint(&body, NOTES_VERSION);
  buffer_add_varint(&body, notes->side);
  buffer_add_varint(&body, notes->level);
  buffer_add_varint(&body, notes->eager);
  buffer_add_string(&body, notes->arch);
  buffer_add_string(&body, notes->source);
  buffer_add_string(&body, notes->root);
  buffer_add_varint(&body, notes->probe_count);
  for (size_t i = 0; i < notes->file_count; i++) encode_file(&notes->files[i], &list);
  add_section(&body, SECTION_FILES, notes->file_count, &list);
  for (size_t i = 0; i < notes->site_count; i++) encode_site(&notes->sites[i], &list);
  add_section(&body, SECTION_SITES, notes->site_count, &list);
  for (size_t i = 0; i < notes->problem_count; i++) buffer_add_string(&list, notes->problems[i]);
  add_section(&body, SECTION_PROBLEMS, notes->problem_count, &list);
  for (size_t i = 0; i < notes->weak_symbol_count; i++) buffer_add_string(&list, notes->weak_symbols[i]);
  add_section(&body, SECTION_WEAK_SYMBOLS, notes->weak_symbol_count, &list);
  if (notes->exclude && *notes->exclude) {
    buffer_add_string(&list, notes->exclude);
    add_section(&body, SECTION_EXCLUDE, 1, &list);
  }
  for (size_t i = 0; i < notes->function_count; i++) encode_function(&notes->functions[i], &list);
  add_section_if_any(&body, SECTION_FUNCTIONS, notes->function_count, &list);
  for (size_t i = 0; i < notes->call_count; i++) {
    buffer_add_varint(&list, notes->calls[i].caller);
    buffer_add_u64(&list, notes->calls[i].symbol);
  }
  add_section_if_any(&body, SECTION_CALLS, notes->call_count, &list);
  add_section_if_any(&body, SECTION_EXTENTS, encode_extents(notes, &list), &list);
  for (size_t i = 0; i < notes->system_file_count; i++) buffer_add_string(&list, notes->system_files[i]);
  add_section_if_any(&body, SECTION_SYSTEM_FILES, notes->system_file_count, &list);
  for (size_t i = 0; i < notes->input_count; i++) encode_file(&notes->inputs[i], &list);
  add_section_if_any(&body, SECTION_INPUTS, notes->input_count, &list);
  for (size_t i = 0; i < notes->other_name_count; i++) buffer_add_varint(&list, notes->other_names[i]);
  add_section_if_any(&body, SECTION_OTHER_NAMES, notes->other_name_count, &list);
  if (notes->is_of_whole_build) add_section(&body, SECTION_WHOLE_BUILD, 0, &list);
  for (size_t i = 0; i < notes->kernel_count; i++) encode_kernel(&notes->kernels[i], &list);
  add_section_if_any(&body, SECTION_KERNELS, notes->kernel_count, &list);
  for (size_t i = 0; i < notes->text_count; i++) buffer_add_string(&list, notes->texts[i]);
  add_section_if_any(&body, SECTION_TEXTS, notes->text_count, &list);
  notes->id = add_blob(out, &body);
}

bool notes_find(const void *bytes, size_t size, size_t *offset, struct notes_blob *blob) {
  const unsigned char *start = bytes;
  while (*offset < size) {
    const unsigned char *magic = memmem(start + *offset, size - *offset, NOTES_MAGIC, MAGIC_SIZE);
    if (!magic) break;
    *offset = (size_t)(magic - start) + MAGIC_SIZE;
    struct reader in = {.at = start + *offset, .left = size - *offset};
    uint64_t body_size = read_u64(&in);
    uint64_t id = read_u64(&in);
    const void *body = read_bytes(&in, body_size);
    if (!body || hash_bytes(body, body_size) != id) continue;
    *blob = (struct notes_blob){magic, FRAME_SIZE + body_size, id};
    *offset = size - in.left;
    return true;
  }
  return false;
}

/* Leaves `in` at the head. */
static uint32_t read_version(const struct notes_blob *blob, struct reader *in) {
  *in = (struct reader){.at = blob->bytes, .left = blob->size};
  read_bytes(in, FRAME_SIZE);
  return read_varint32(in);
}

uint32_t notes_version(const struct notes_blob *blob) {
  struct reader in;
  return read_version(blob, &in);
}

const char *notes_need_rebuild(const struct notes_blob *blob) {
  return notes_version(blob) < NOTES_VERSION ? "it was built by an older cucov; rebuild it" : NULL;
}

static bool damaged(struct error *error) {
  return failure(error, "a unit's notes are damaged; build it again with cucov");
}

static bool decode_head(struct reader *in, uint32_t version, struct notes *notes, struct error *error) {
  if (version > NOTES_VERSION)
    return failure(error, "a unit was built by a newer cucov (notes version %u); upgrade this one", version);
  uint32_t side = read_varint32(in);
  uint32_t level = read_varint32(in);
  notes->eager = read_varint(in);
  notes->arch = read_string(in);
  notes->source = read_string(in);
  notes->root = read_string(in);
  notes->probe_count = read_varint32(in);
  if (in->failed || !version || side > SIDE_HOST || level > LEVEL_MCDC) return damaged(error);
  notes->side = side;
  notes->level = level;
  return true;
}

bool notes_decode_head(const struct notes_blob *blob, struct notes *notes, struct error *error) {
  struct reader in;
  *notes = (struct notes){.id = blob->id};
  return decode_head(&in, read_version(blob, &in), notes, error);
}

uint64_t notes_without_root(const struct notes_blob *blob, struct buffer *out) {
  struct notes head;
  struct error error;
  struct buffer body = {0};
  if (notes_decode_head(blob, &head, &error)) {
    const char *start = blob->bytes, *rest = strchr(head.root, 0);
    buffer_add(&body, start + FRAME_SIZE, (size_t)(head.root - start) - FRAME_SIZE);
    buffer_add(&body, rest, blob->size - (size_t)(rest - start));
  }
  return add_blob(out, &body);
}

static void *decode_list(struct reader *in, size_t item_size, size_t *count) {
  *count = read_count(in);
  void *items = calloc(*count + 1, item_size);
  if (!items) {
    in->failed = true;
    *count = 0;
  }
  return items;
}

static const char **decode_strings(struct reader *in, size_t *count) {
  const char **strings = decode_list(in, sizeof *strings, count);
  for (size_t i = 0; i < *count; i++) strings[i] = read_string(in);
  return strings;
}

static struct notes_file *decode_files(struct reader *in, size_t *count) {
  struct notes_file *files = decode_list(in, sizeof *files, count);
  for (size_t i = 0; i < *count; i++) {
    files[i].path = read_string(in);
    files[i].hash = read_u64(in);
  }
  return files;
}

static void decode_section(struct reader *in, uint32_t version, uint32_t tag, struct notes *notes) {
  if (tag == SECTION_FILES) {
    notes->files = decode_files(in, &notes->file_count);
  } else if (tag == SECTION_SITES) {
    notes->sites = decode_list(in, sizeof *notes->sites, &notes->site_count);
    for (size_t i = 0; i < notes->site_count; i++) notes->sites[i] = decode_site(in, version, notes);
  } else if (tag == SECTION_PROBLEMS) {
    notes->problems = decode_strings(in, &notes->problem_count);
  } else if (tag == SECTION_EXCLUDE) {
    if (read_count(in)) notes->exclude = read_string(in);
  } else if (tag == SECTION_WEAK_SYMBOLS) {
    notes->weak_symbols = decode_strings(in, &notes->weak_symbol_count);
  } else if (tag == SECTION_FUNCTIONS) {
    notes->functions = decode_list(in, sizeof *notes->functions, &notes->function_count);
    for (size_t i = 0; i < notes->function_count; i++) notes->functions[i] = decode_function(in, notes);
  } else if (tag == SECTION_CALLS) {
    notes->calls = decode_list(in, sizeof *notes->calls, &notes->call_count);
    decode_calls(in, notes);
  } else if (tag == SECTION_EXTENTS) {
    decode_extents(in, notes);
  } else if (tag == SECTION_SYSTEM_FILES) {
    notes->system_files = decode_strings(in, &notes->system_file_count);
  } else if (tag == SECTION_INPUTS) {
    notes->inputs = decode_files(in, &notes->input_count);
  } else if (tag == SECTION_OTHER_NAMES) {
    notes->other_names = decode_list(in, sizeof *notes->other_names, &notes->other_name_count);
    for (size_t i = 0; i < notes->other_name_count; i++) notes->other_names[i] = read_varint32(in);
  } else if (tag == SECTION_TEXTS) {
    notes->texts = decode_strings(in, &notes->text_count);
  } else if (tag == SECTION_WHOLE_BUILD) {
    notes->is_of_whole_build = true;
  } else if (tag == SECTION_KERNELS && notes->files) {
    notes->kernels = decode_list(in, sizeof *notes->kernels, &notes->kernel_count);
    for (size_t i = 0; i < notes->kernel_count; i++) notes->kernels[i] = decode_kernel(in, notes);
  }
}

/* Tags rise, so that none comes twice and each can refer to those before it. */
static void decode_sections(struct reader *in, uint32_t version, uint32_t first_tag, struct notes *notes) {
  for (int64_t last_tag = -1; in->left && !in->failed;) {
    uint32_t tag = read_varint32(in);
    struct reader section = {.left = read_count(in)};
    section.at = read_bytes(in, section.left);
    in->failed |= tag <= last_tag;
    if (!in->failed && tag >= first_tag) decode_section(&section, version, tag, notes);
    in->failed |= section.failed;
    last_tag = tag;
  }
}

bool notes_decode(const struct notes_blob *blob, struct notes *notes, struct error *error) {
  struct reader in;
  uint32_t version = read_version(blob, &in);
  *notes = (struct notes){.id = blob->id};
  if (!decode_head(&in, version, notes, error)) return false;
  if (version == 1)
    for (uint32_t tag = 0; tag <= SECTION_WEAK_SYMBOLS; tag++) decode_section(&in, version, tag, notes);
  else
    decode_sections(&in, version, SECTION_FILES, notes);
  if (!in.failed && notes->files && notes->sites) return true;
  notes_free(notes);
  return damaged(error);
}

bool notes_decode_calls(const struct notes_blob *blob, struct notes *notes, struct error *error) {
  struct reader in;
  uint32_t version = read_version(blob, &in);
  *notes = (struct notes){.id = blob->id};
  if (!decode_head(&in, version, notes, error)) return false;
  if (version > 1) decode_sections(&in, version, SECTION_FUNCTIONS, notes);
  if (in.failed) notes_free(notes);
  return !in.failed || damaged(error);
}

void notes_free(struct notes *notes) {
  free(notes->files);
  free(notes->sites);
  free(notes->problems);
  free(notes->weak_symbols);
  free(notes->functions);
  free(notes->calls);
  free(notes->system_files);
  free(notes->inputs);
  free(notes->other_names);
  free(notes->texts);
  free(notes->kernels);
  *notes = (struct notes){0};
}

/* Three bytes of a varint. Names that collide only make `select` choose more. */
uint32_t notes_name_hash(const char *path) {
  return hash_text(basename(path)) % (1 << 21);
}

const char *side_name(enum side side) {
  return side == SIDE_HOST ? "host" : "device";
}

const char *level_name(enum level level) {
  static const char *const names[] = {"line", "branch", "condition", "mcdc"};
  return names[level];
}

bool level_find(const char *name, enum level *level) {
  enum level found = LEVEL_LINE;
  while (strcmp(name, level_name(found)) != 0)
    if (found++ == LEVEL_MCDC) return false;
  *level = found;
  return true;
}
