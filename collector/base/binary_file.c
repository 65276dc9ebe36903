#include "collector/base/binary_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool binary_file_open(const char *name, struct elf *elf) {
  int file = open(*name ? name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  struct stat status;
  void *bytes =
      fstat(file, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) return false;
  if (elf_open(elf, bytes, status.st_size)) return true;
  munmap(bytes, status.st_size);
  return false;
}

void binary_file_close(struct elf *elf) {
  munmap((void *)elf->bytes, elf->size);
}
