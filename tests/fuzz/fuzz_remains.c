/* No checksum guards a shard's rooms, and a program that writes out of bounds can leave anything there. */
#include <sys/mman.h>
#include <unistd.h>

#include "store/import/recover.h"
#include "tests/fuzz/fuzz.h"

/* The input is one room. Its first half holds calls, and its second entries. */
static struct shard_facts describe(size_t size) {
  struct shard_facts facts = {0};
  const struct fact all[] = {{FACT_NAME, 0, .text = "test"},
                             {FACT_RUNNING_TEST, .place = {0, sizeof(struct running_test)}},
                             {FACT_MIRROR, .place = {0, size}},
                             {FACT_SLOTS, SLOT_CALL, .place = {0, size / 2}},
                             {FACT_SLOTS, SLOT_ENTRY, .place = {size / 2, size / 2}},
                             {FACT_RANGE, 0, .place = {0, 100}},
                             {FACT_RANGE, 1, .place = {200, 1 << 20}}};
  for (size_t i = 0; i < LENGTH(all); i++) LIST_ADD(&facts.list, all[i]);
  return facts;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct batch_reader reader = {.descriptor = memfd_create("room", 0), .whole_bytes = size};
  REQUIRE(write(reader.descriptor, data, size) == (ssize_t)size);
  struct shard_facts facts = describe(size);
  struct remains remains = {0};
  struct recovery recovery = {0};
  remains_read(&remains, &facts, &reader);
  remains_read_journal(&remains, &facts, &reader, "uid");
  recover(&remains.journal, &recovery);
  size_t words = recovery.loose.count;
  EACH(launch, &recovery.launches) {
    touch(launch->words, launch->word_count * sizeof *launch->words);
    words += launch->word_count;
  }
  REQUIRE(words <= remains.journal.entries.count);
  recovery_free(&recovery);
  remains_free(&remains);
  shard_facts_free(&facts);
  shard_reader_close(&reader);
  return 0;
}
