#include "nvrtc/api.h"

#include <stdlib.h>
#include <string.h>

#include "common/list.h"

bool nvrtc_find_all(struct nvrtc *nvrtc, any_function (*find)(const void *library, const char *name),
                    const void *library) {
  static const char *const names[] = {"nvrtcVersion",           "nvrtcCreateProgram",  "nvrtcDestroyProgram",
                                      "nvrtcAddNameExpression", "nvrtcCompileProgram", "nvrtcGetLoweredName",
                                      "nvrtcGetProgramLogSize", "nvrtcGetPTXSize",     "nvrtcGetCUBINSize",
                                      "nvrtcGetProgramLog",     "nvrtcGetPTX",         "nvrtcGetCUBIN"};
  any_function functions[LENGTH(names)];
  _Static_assert(sizeof functions == sizeof *nvrtc, "a name for each, in their order");
  for (size_t i = 0; i < LENGTH(names); i++)
    if (!(functions[i] = find(library, names[i]))) return false;
  memcpy(nvrtc, functions, sizeof functions);
  return true;
}

void nvrtc_add_results(const struct nvrtc *nvrtc, void *program, const struct buffer *request,
                       struct buffer *results) {
  for (int output = 0; output < OUTPUT_COUNT; output++) {
    size_t size = 0;
    if (nvrtc->get_size[output](program, &size) != NVRTC_OK) continue;
    char *bytes = malloc(size + 1);
    if (bytes && (!size || nvrtc->get[output](program, bytes) == NVRTC_OK))
      message_add(results, FIELD_LOG + output, bytes, size);
    else
      results->failed = true;
    free(bytes);
  }
  EACH_FIELD(expression, request, FIELD_EXPRESSION) {
    const char *name = "";
    nvrtc->get_lowered_name(program, expression.bytes, &name);
    message_add_text(results, FIELD_LOWERED_NAME, name);
  }
}
