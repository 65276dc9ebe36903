#include "nvrtc/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/binary/reader.h"

void message_add(struct buffer *message, enum field field, const void *bytes, size_t size) {
  buffer_add_varint(message, field);
  buffer_add_varint(message, size);
  buffer_add(message, bytes, size);
  buffer_add(message, "", 1);
}

void message_add_text(struct buffer *message, enum field field, const char *text) {
  message_add(message, field, text, strlen(text));
}

struct span message_next(const struct buffer *message, enum field field, struct span previous) {
  size_t start = previous.bytes ? (size_t)(span_end(previous) + 1 - message->data) : 0;
  struct reader in = {(const unsigned char *)buffer_text(message) + start, .left = message->size - start};
  while (in.left) {
    uint64_t tag = read_varint(&in);
    size_t size = read_count(&in);
    const char *bytes = read_bytes(&in, size + 1);
    if (in.failed || bytes[size]) break;
    if (tag == field) return (struct span){bytes, size};
  }
  return (struct span){0};
}

static bool transfer(int socket, void *bytes, size_t size, bool sends) {
  for (char *at = bytes; size;) {
    ssize_t moved = sends ? send(socket, at, size, MSG_NOSIGNAL) : recv(socket, at, size, 0);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    at += moved;
    size -= (size_t)moved;
  }
  return true;
}

bool message_send(int socket, const struct buffer *message) {
  size_t size = message->size;
  return !message->failed && transfer(socket, &size, sizeof size, true) &&
         transfer(socket, message->data, size, true);
}

bool message_receive(int socket, struct buffer *message) {
  size_t size = 0;
  char *bytes = transfer(socket, &size, sizeof size, false) && size + 1 ? calloc(size + 1, 1) : NULL;
  if (!bytes || !transfer(socket, bytes, size, false)) {
    free(bytes);
    return false;
  }
  buffer_free(message);
  *message = (struct buffer){bytes, size, .capacity = size + 1};
  return true;
}
