#include "report/base/operands.h"

#include <string.h>

#include "common/scoped.h"

enum { MOST_BYTES = 60 };

char *operand_source(const struct covered_file *file, const struct item *item) {
  struct extent extent = item->extent;
  if (!file->text || extent.begin >= extent.end || extent.end > file->text_size) return NULL;
  struct buffer text = {0};
  for (const char *at = file->text + extent.begin; at < file->text + extent.end; at++) {
    if (text.size >= MOST_BYTES && (*at & 0xC0) != 0x80) { /* between two characters */
      buffer_add_text(&text, "...");
      break;
    }
    if ((unsigned char)*at > ' ')
      buffer_add(&text, at, 1);
    else if (!text.size || text.data[text.size - 1] != ' ')
      buffer_add_text(&text, " ");
  }
  return must(text.data);
}

char *operand_describe_value(const struct covered_file *file, const struct item *item) {
  SCOPED_FREE char *source = operand_source(file, item);
  const char *value = mcdc_value(item) ? "true" : "false";
  return source ? must_printf("operand %u `%s` %s", mcdc_operand(item) + 1, source, value)
                : must_printf("operand %u %s", mcdc_operand(item) + 1, value);
}

char *operand_describe_others(const struct covered_file *file, struct items decision,
                              const struct item *item) {
  SCOPED(buffer_free) struct buffer text = {0};
  size_t count = strnlen(item->text, (size_t)(decision.end - decision.begin) / 2), left = 0;
  for (size_t i = 0; i < count; i++) left += item->text[i] != '-' && i != mcdc_operand(item);
  for (size_t i = 0; i < count; i++) {
    if (item->text[i] == '-' || i == mcdc_operand(item)) continue;
    SCOPED_FREE char *source = operand_source(file, decision.begin + 2 * i);
    if (text.size) buffer_add_text(&text, --left > 1 ? ", " : " and ");
    if (source)
      buffer_printf(&text, "`%s`", source);
    else
      buffer_printf(&text, "operand %zu", i + 1);
    buffer_add_text(&text, item->text[i] == 'T' ? " true" : " false");
  }
  return must_strdup(must_text(&text));
}

char *operand_describe_test(const struct covered_file *file, struct items decision, const struct item *item) {
  SCOPED_FREE char *value = operand_describe_value(file, item);
  SCOPED_FREE char *others = operand_describe_others(file, decision, item);
  return must_printf("%s%s%s", value, *others ? ", with " : "", others);
}
