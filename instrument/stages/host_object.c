#include "instrument/stages/host_object.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/system/file.h"
#include "instrument/base/workspace.h"
#include "instrument/unit/attach.h"

/* The stages of one unit share the file that holds its module id, and little else. */
static char *folder_of(const struct command_line *stage) {
  const char *module = command_value(stage, "--module_id_file_name");
  const char *source = command_value(stage, "--orig_src_path_name");
  char *folder = workspace_path("unit-%016" PRIx64, hash_more_text(hash_text(module), source));
  mkdir(folder, 0700);
  return folder;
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
  attach_add(&text, "included", &blobs);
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
