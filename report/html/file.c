#include "report/html/file.h"

#include <string.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "common/text/utf8.h"
#include "report/base/json_values.h"

enum { DIGIT_BITS = 6 };

/* One set's hits in one file, six to a digit. */
struct bitmap {
  unsigned char *digits;
  size_t first_hit;
  size_t from, to; /* the digits outside these are 0; `to` is 0 if all are */
};

struct splitter {
  const struct coverage *coverage;
  uint32_t *file_of_item; /* plus 1; 0 for a probe */
  struct bitmap *bitmaps;
  struct file_sets *files;
  LIST(uint32_t) touched;
  struct buffer key;
};

/* With one for each line of a report, printf would take much of its time. */
static void add_number(struct buffer *out, const char *before, size_t number) {
  char digits[24], *first = digits + sizeof digits;
  do *--first = (char)('0' + number % 10);
  while (number /= 10);
  buffer_add_text(out, before);
  buffer_add(out, first, (size_t)(digits + sizeof digits - first));
}

static void set_hit(struct splitter *splitter, uint32_t hit) {
  uint32_t file = splitter->file_of_item[hit / SIDES];
  if (!file--) return;
  struct bitmap *bitmap = &splitter->bitmaps[file];
  size_t bit = hit - bitmap->first_hit, digit = bit / DIGIT_BITS;
  if (!bitmap->to) LIST_ADD(&splitter->touched, file);
  if (!bitmap->to || digit < bitmap->from) bitmap->from = digit;
  if (digit >= bitmap->to) bitmap->to = digit + 1;
  bitmap->digits[digit] |= 1U << bit % DIGIT_BITS;
}

/* A bitmap is written "FROM:DIGITS", lowest bit first. This also clears it. */
static void add_holder(struct splitter *splitter, uint32_t file, size_t set) {
  static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  struct bitmap *bitmap = &splitter->bitmaps[file];
  struct file_sets *sets = &splitter->files[file];
  for (size_t i = bitmap->from; i < bitmap->to; i++) bitmap->digits[i] = alphabet[bitmap->digits[i]];
  buffer_truncate(&splitter->key, 0);
  add_number(&splitter->key, "", bitmap->from);
  buffer_add_text(&splitter->key, ":");
  buffer_add(&splitter->key, bitmap->digits + bitmap->from, bitmap->to - bitmap->from);
  memset(bitmap->digits + bitmap->from, 0, bitmap->to - bitmap->from);
  bitmap->to = 0;

  uint64_t hash = hash_bytes(must_text(&splitter->key), splitter->key.size);
  int64_t number = map_get(&sets->numbers, hash);
  if (!number) {
    number = (int64_t)sets->numbers.count + 1;
    must(map_set(&sets->numbers, hash, number));
    if (sets->bitmaps.size) buffer_add_text(&sets->bitmaps, ",");
    buffer_add(&sets->bitmaps, splitter->key.data, splitter->key.size);
  }
  add_number(&sets->holders, sets->holders.size ? "," : "", set);
  add_number(&sets->holders, " ", (size_t)number - 1);
}

struct file_sets *html_split_sets(const struct coverage *coverage, const struct html_sets *sets) {
  size_t count = coverage->files.count;
  struct splitter splitter = {coverage, must_calloc(hit_bound(coverage) / SIDES, sizeof(uint32_t)),
                              must_calloc(count, sizeof(struct bitmap)),
                              .files = must_calloc(count, sizeof(struct file_sets))};
  for (size_t i = 0; i < count; i++) {
    struct items items = coverage->files.items[i].items;
    FOR_ITEMS(item, items) splitter.file_of_item[item - coverage->items.items] = (uint32_t)i + 1;
    splitter.bitmaps[i].digits = must_calloc((size_t)(items.end - items.begin) * SIDES / DIGIT_BITS + 1, 1);
    splitter.bitmaps[i].first_hit = (size_t)(items.begin - coverage->items.items) * SIDES;
  }
  for (size_t set = 0; set < sets->sets.count; set++) {
    EACH_HIT(hit, &sets->sets.items[set]) set_hit(&splitter, hit);
    EACH(file, &splitter.touched) add_holder(&splitter, *file, set);
    splitter.touched.count = 0;
  }
  for (size_t i = 0; i < count; i++) free(splitter.bitmaps[i].digits);
  free(splitter.bitmaps);
  free(splitter.file_of_item);
  free(splitter.touched.items);
  buffer_free(&splitter.key);
  return splitter.files;
}

void file_sets_free(struct file_sets *sets) {
  buffer_free(&sets->holders);
  buffer_free(&sets->bitmaps);
  map_free(&sets->numbers);
}

/* A byte of a file's text, and its index in the page's string. Outcomes come nearly in order, so it moves
 * little. */
struct text_cursor {
  const char *text;
  size_t byte, index;
};

static size_t index_of_byte(struct text_cursor *cursor, size_t byte) {
  if (byte < cursor->byte)
    cursor->index -= utf16_length(cursor->text + byte, cursor->byte - byte);
  else
    cursor->index += utf16_length(cursor->text + cursor->byte, byte - cursor->byte);
  cursor->byte = byte;
  return cursor->index;
}

/* The first use of a text adds it to `texts`. */
static size_t number_of_text(struct map *numbers, json_t *texts, const char *text) {
  uint64_t hash = hash_text(text);
  if (!map_get(numbers, hash)) {
    json_array_append_new(texts, json_of_text(text));
    must(map_set(numbers, hash, (int64_t)json_array_size(texts)));
  }
  return (size_t)map_get(numbers, hash) - 1;
}

/* `items` has a letter each for the kind and the two sides' states, then numbers. A line has its own, and the
 * last of a longer statement. The others have their line, the number of their name in `names`, their
 * position or for MC/DC their outcome, and if it is known, where their expression begins and ends. `causes`
 * has one for each unmeasured side. */
json_t *html_file_data(const struct covered_file *file, const struct file_sets *sets) {
  SCOPED(buffer_free) struct buffer items = {0};
  SCOPED(map_free) struct map name_numbers = {0};
  json_t *names = json_array(), *causes = json_array();
  struct text_cursor cursor = {.text = file->text};
  FOR_ITEMS(item, file->items) {
    char states[SIDES];
    for (int side = 0; side < SIDES; side++) {
      states[side] = item->on[side].no_code ? 'n' : "cmu-"[item->on[side].state];
      if (states[side] == 'u' && item->on[side].is_doubted) states[side] = 'd';
      if (item->on[side].state == STATE_UNMEASURED)
        json_array_append_new(causes, json_of_text(item->on[side].cause));
    }
    const char letters[] = {',', "lfbcm"[item->kind], states[0], states[1], 0};
    add_number(&items, items.size ? letters : letters + 1, item->line);
    if (item->kind == ITEM_LINE) {
      if (item->last_line > item->line) add_number(&items, " ", item->last_line);
      continue;
    }
    add_number(&items, " ", number_of_text(&name_numbers, names, item->text));
    add_number(&items, " ", item->kind == ITEM_MCDC ? item->outcome : item->position);
    if (!file->text || item->extent.begin >= item->extent.end || item->extent.end > file->text_size) continue;
    add_number(&items, " ", index_of_byte(&cursor, item->extent.begin));
    add_number(&items, " ", index_of_byte(&cursor, item->extent.end));
  }
  return json_pack("{ss so so ss ss}", "items", must_text(&items), "names", names, "causes", causes,
                   "holders", must_text(&sets->holders), "bitmaps", must_text(&sets->bitmaps));
}
