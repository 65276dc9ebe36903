#include "instrument/stages/host_object.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/binary/notes.h"
#include "common/hash.h"
#include "common/system/file.h"
#include "device/layout.h"
#include "instrument/base/snippets.h"
#include "instrument/base/workspace.h"

extern const char embedded_attach_inc[];

/* The stages of one unit share the file that holds its module id, and little else. */
static char *folder_of(const struct command_line *stage) {
  const char *module = command_value(stage, "--module_id_file_name");
  const char *source = command_value(stage, "--orig_src_path_name");
  char *folder = workspace_path("unit-%016" PRIx64,
                                hash_more(hash_bytes(module, strlen(module)), source, strlen(source)));
  mkdir(folder, 0700);
  return folder;
}

static void add_literal(struct buffer *out, const struct buffer *bytes) {
  buffer_add_text(out, "\"");
  for (size_t i = 0; i < bytes->size; i++) {
    unsigned char byte = (unsigned char)bytes->data[i];
    const char escaped[] = {'\\', (char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)),
                            (char)('0' + (byte & 7))};
    buffer_add(out, escaped, sizeof escaped);
  }
  buffer_add_text(out, "\"\n");
}

static uint32_t count_host_probes(const struct buffer *blobs) {
  struct notes_blob blob;
  struct notes notes;
  struct error ignored;
  for (size_t offset = 0; notes_find(blobs->data, blobs->size, &offset, &blob);)
    if (notes_decode_head(&blob, &notes, &ignored) && notes.side == SIDE_HOST) return notes.probe_count;
  return 0;
}

static int is_notes_file(const struct dirent *entry) {
  return !strncmp(entry->d_name, "notes", strlen("notes"));
}

/* In the order of their names, so that the object is the same whichever stage ends first. */
static bool read_all_notes(const char *folder, struct buffer *blobs) {
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, is_notes_file, alphasort);
  bool whole = count >= 0;
  struct error ignored;
  for (int i = 0; i < count; i++) {
    char *path = must_printf("%s/%s", folder, entries[i]->d_name);
    whole &= file_read(path, blobs, &ignored);
    free(path);
    free(entries[i]);
  }
  free(entries);
  return whole;
}

static bool write_ending(const char *folder) {
  struct buffer blobs = {0};
  struct buffer text = {0};
  bool whole = read_all_notes(folder, &blobs);
  uint32_t probe_count = count_host_probes(&blobs);
  const struct snippet_value values[] = {
      {"layout", NULL, CUCOV_LAYOUT},
      {"kind", NULL, CUCOV_OBJECT_UNIT},
      {"hits", probe_count ? "__cucov_hits" : "0", 0},
      {"mirror_distance", probe_count ? "&__cucov_mirror_distance" : "0", 0},
      {"probe_count", NULL, probe_count},
      {0},
  };
  if (blobs.size) {
    snippet_add(&text, embedded_attach_inc, "begin", values);
    add_literal(&text, &blobs);
    snippet_add(&text, embedded_attach_inc, "end", values);
  }
  char *path = must_printf("%s/ending.h", folder);
  struct error ignored;
  whole = whole && !text.failed && file_write(path, buffer_text(&text), text.size, &ignored);
  free(path);
  buffer_free(&blobs);
  buffer_free(&text);
  return whole;
}

bool host_object_add_notes(const struct command_line *stage, const char *arch, const struct buffer *blob) {
  char *folder = folder_of(stage);
  char *path = must_printf("%s/notes%s", folder, arch);
  int lock = open(folder, O_RDONLY | O_CLOEXEC);
  struct error ignored;
  bool added = lock >= 0 && !flock(lock, LOCK_EX) &&
               file_write(path, buffer_text(blob), blob->size, &ignored) && write_ending(folder);
  if (lock >= 0) close(lock);
  free(path);
  free(folder);
  return added;
}

bool host_object_plant(const struct command_line *cudafe) {
  char *folder = folder_of(cudafe);
  char *line = must_printf("\n#include \"%s/ending.h\"\n", folder);
  int file = open(command_value(cudafe, "--gen_c_file_name"), O_WRONLY | O_APPEND | O_CLOEXEC);
  bool planted = file >= 0 && file_write_descriptor(file, line, strlen(line));
  if (file >= 0) planted &= !close(file);
  free(line);
  free(folder);
  return planted;
}
