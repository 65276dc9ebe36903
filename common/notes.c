/* blob = magic, body size (u64), body hash (u64), body
 * body = version, head, files, sites, problems, weak symbols; lists start with their length */
#include "common/notes.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "common/reader.h"

enum { MAGIC_SIZE = sizeof NOTES_MAGIC - 1, FRAME_SIZE = MAGIC_SIZE + 16 };
enum { KIND_MASK = 3, HAS_CAUSE = 4 };

static bool is_outcome(enum site_kind kind) {
  return kind == SITE_BRANCH || kind == SITE_CONDITION;
}

static void encode_site(const struct site *site, struct buffer *out) {
  buffer_add_varint(out, site->kind | (site->cause ? HAS_CAUSE : 0));
  buffer_add_varint(out, site->file);
  buffer_add_varint(out, site->line);
  buffer_add_varint(out, site->last_line > site->line ? site->last_line - site->line : 0);
  buffer_add_varint(out, (uint32_t)(site->probe + 1));
  if (is_outcome(site->kind)) {
    buffer_add_varint(out, site->position);
    buffer_add_varint(out, site->outcome);
    buffer_add_u64(out, site->decision);
  }
  if (site->kind != SITE_LINE) buffer_add_string(out, site->text);
  if (site->cause) buffer_add_string(out, site->cause);
}

static struct site decode_site(struct reader *in, const struct notes *notes) {
  uint32_t flags = read_varint32(in);
  struct site site = {.kind = flags & KIND_MASK, .text = ""};
  site.file = read_varint32(in);
  site.line = read_varint32(in);
  site.last_line = site.line + read_varint32(in);
  site.probe = read_varint32(in) - 1;
  if (is_outcome(site.kind)) {
    site.position = read_varint32(in);
    site.outcome = read_varint32(in);
    site.decision = read_u64(in);
  }
  if (site.kind != SITE_LINE) site.text = read_string(in);
  if (flags & HAS_CAUSE) site.cause = read_string(in);
  if (site.file >= notes->file_count || site.last_line < site.line) in->failed = true;
  if (site.probe != NOTES_NO_PROBE && site.probe >= notes->probe_count) in->failed = true;
  return site;
}

static void encode_strings(const char **strings, size_t count, struct buffer *out) {
  buffer_add_varint(out, count);
  for (size_t i = 0; i < count; i++) buffer_add_string(out, strings[i]);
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

void notes_encode(struct notes *notes, struct buffer *out) {
  struct buffer body = {0};
  buffer_add_varint(&body, NOTES_VERSION);
  buffer_add_varint(&body, notes->side);
  buffer_add_varint(&body, notes->level);
  buffer_add_varint(&body, notes->eager);
  buffer_add_string(&body, notes->arch);
  buffer_add_string(&body, notes->source);
  buffer_add_string(&body, notes->root);
  buffer_add_varint(&body, notes->probe_count);
  buffer_add_varint(&body, notes->file_count);
  for (size_t i = 0; i < notes->file_count; i++) {
    buffer_add_string(&body, notes->files[i].path);
    buffer_add_u64(&body, notes->files[i].hash);
  }
  buffer_add_varint(&body, notes->site_count);
  for (size_t i = 0; i < notes->site_count; i++) encode_site(&notes->sites[i], &body);
  encode_strings(notes->problems, notes->problem_count, &body);
  encode_strings(notes->weak_symbols, notes->weak_symbol_count, &body);

  notes->id = hash_bytes(body.data, body.size);
  buffer_add(out, NOTES_MAGIC, MAGIC_SIZE);
  buffer_add_u64(out, body.size);
  buffer_add_u64(out, notes->id);
  buffer_add(out, body.data, body.size);
  out->failed |= body.failed;
  buffer_free(&body);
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

static bool damaged(struct error *error) {
  return failure(error, "a unit's notes are damaged; build it again with \"cucov nvcc\"");
}

static bool decode_head(const struct notes_blob *blob, struct reader *in, struct notes *notes,
                        struct error *error) {
  *in = (struct reader){.at = blob->bytes, .left = blob->size};
  *notes = (struct notes){.id = blob->id};
  read_bytes(in, FRAME_SIZE);
  uint32_t version = read_varint32(in);
  if (version > NOTES_VERSION)
    return failure(error, "a unit was built by a newer cucov (notes version %u); upgrade this one", version);
  uint32_t side = read_varint32(in);
  uint32_t level = read_varint32(in);
  notes->eager = read_varint(in);
  notes->arch = read_string(in);
  notes->source = read_string(in);
  notes->root = read_string(in);
  notes->probe_count = read_varint32(in);
  if (in->failed || !version || side > SIDE_HOST || level > LEVEL_CONDITION) return damaged(error);
  notes->side = side;
  notes->level = level;
  return true;
}

bool notes_decode_head(const struct notes_blob *blob, struct notes *notes, struct error *error) {
  struct reader in;
  return decode_head(blob, &in, notes, error);
}

bool notes_decode(const struct notes_blob *blob, struct notes *notes, struct error *error) {
  struct reader in;
  if (!decode_head(blob, &in, notes, error)) return false;
  notes->files = decode_list(&in, sizeof *notes->files, &notes->file_count);
  for (size_t i = 0; i < notes->file_count; i++) {
    notes->files[i].path = read_string(&in);
    notes->files[i].hash = read_u64(&in);
  }
  notes->sites = decode_list(&in, sizeof *notes->sites, &notes->site_count);
  for (size_t i = 0; i < notes->site_count; i++) notes->sites[i] = decode_site(&in, notes);
  notes->problems = decode_strings(&in, &notes->problem_count);
  notes->weak_symbols = decode_strings(&in, &notes->weak_symbol_count);
  if (!in.failed) return true;
  notes_free(notes);
  return damaged(error);
}

void notes_free(struct notes *notes) {
  free(notes->files);
  free(notes->sites);
  free(notes->problems);
  free(notes->weak_symbols);
  *notes = (struct notes){0};
}

const char *side_name(enum side side) {
  return side == SIDE_HOST ? "host" : "device";
}

const char *level_name(enum level level) {
  static const char *const names[] = {"line", "branch", "condition"};
  return names[level];
}
