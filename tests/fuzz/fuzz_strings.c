/* The input is a file, a NUL and a compiled text. What is found of the file's literals lies in both, and is
 * the same there. The bytes also serve as a message, and as options. */
#include "common/scoped.h"
#include "instrument/nvrtc/options.h"
#include "instrument/strings/origins.h"
#include "instrument/strings/patterns.h"
#include "nvrtc/message.h"
#include "tests/fuzz/fuzz.h"

static void match(const struct traced_text *literal, size_t file_size, const struct buffer *subject) {
  for (enum reading reading = 0; reading < READING_COUNT; reading++) {
    SCOPED(traced_free) struct traced_text pattern = pattern_make(literal, reading, subject);
    REQUIRE(pattern.bytes.size == pattern.offsets.count);
    EACH(offset, &pattern.offsets) REQUIRE(*offset < file_size);
    struct occurrence found = {0};
    while (pattern_find_next(&pattern, subject, &found))
      EACH(run, &found.runs) {
        REQUIRE(found.begin <= run->in_subject + 1 && run->in_subject + run->size <= subject->size);
        REQUIRE(!memcmp(subject->data + run->in_subject, pattern.bytes.data + run->in_pattern, run->size));
      }
    free(found.runs.items);
  }
}

static void read_as_request(char *text, size_t size) {
  EACH_FIELD(field, (&(struct buffer){text, .size = size}), FIELD_NAME) touch(field.bytes, field.size + 1);
  SCOPED(buffer_free) struct buffer request = {0};
  for (char *word; (word = strsep(&text, "\n"));) message_add_text(&request, FIELD_OPTION, word);
  SCOPED(nvrtc_options_free) struct nvrtc_options options = nvrtc_options_read(&request);
  EACH(word, &options.words[STEP_PREPROCESS]) touch_text(*word);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SCOPED_FREE char *all = copy_as_text(data, size), *file = must_strdup(all);
  SCOPED_FREE char *text = must_strdup(all + strlen(all) + (strlen(all) < size));
  SCOPED(traced_free) struct traced_text subject = pattern_subject((struct span){text, strlen(text)});
  for (int is_python = 0; is_python < 2; is_python++) {
    SCOPED(literals_free)
    literal_list literals = literals_read(is_python ? "a.py" : "a.cu", (struct span){file, strlen(file)});
    EACH(literal, &literals) match(literal, strlen(file), &subject.bytes);
  }
  SCOPED_FREE span_list kernels = kernel_names_in((struct span){text, strlen(text)});
  EACH(kernel, &kernels) touch(kernel->bytes, kernel->size);
  read_as_request(all, size);
  return 0;
}
