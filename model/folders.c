#include "model/folders.h"

#include <string.h>

typedef LIST(const struct covered_file *) file_list;

static bool holds(struct span folder, const struct covered_file *file) {
  return !strncmp(file->path, folder.bytes, folder.size);
}

/* Files are sorted by path, so a folder's follow each other, and so do their items. */
static struct folder folder_from(const file_list *files, size_t first, struct span path) {
  size_t end = first + 1;
  while (end < files->count && holds(path, files->items[end])) end++;
  return (struct folder){
      path, {files->items[first]->items.begin, files->items[end - 1]->items.end}, end - first};
}

folder_list folders_of(const struct coverage *coverage) {
  file_list files = {0};
  EACH(file, &coverage->files)
    if (items_are_present(file->items)) LIST_ADD(&files, file);
  folder_list folders = {0};
  for (size_t i = 0; i < files.count; i++) {
    const char *path = files.items[i]->path;
    for (const char *slash = path; (slash = strchr(slash, '/'));) {
      struct span name = span_between(path, ++slash);
      if (i && holds(name, files.items[i - 1])) continue;
      struct folder folder = folder_from(&files, i, name);
      if (folder.file_count < 2 || folder.file_count == files.count) continue;
      const struct folder *outer = folders.count ? &folders.items[folders.count - 1] : NULL;
      if (outer && outer->path.bytes == path && outer->file_count == folder.file_count) folders.count--;
      LIST_ADD(&folders, folder);
    }
  }
  free(files.items);
  return folders;
}
