/* The ring's writing end, for CUCOV_HIT and the collector's kernels. The build fills in the pieces of
 * flush.ptx, and makes operands 1 to 5 of their offsets. */
// clang-format off
__attribute__((unused)) static __device__ __forceinline__ bool cucov_find_room(
    uint64_t channel, uint64_t head, uint64_t limit) {
  uint32_t has_room;
  asm volatile("{ .reg .pred %%p; .reg .b32 %%t; .reg .b64 %%cucov_channel, %%head, %%limit, %%a;"
               "mov.b64 %%cucov_channel, %6; mov.b64 %%head, %7; mov.b64 %%limit, %8;"
               "@find_room@%%KEEP: selp.b32 %0, 1, 0, %%p; }"
               : "=r"(has_room)
               : "n"(offsetof(cucov_channel, control)), "n"(offsetof(cucov_channel, head)),
                 "n"(offsetof(cucov_channel, limit)), "n"(offsetof(cucov_channel, dropped)),
                 "n"(offsetof(cucov_control, dropped)), "l"(channel), "l"(head), "l"(limit));
  return has_room;
}

__attribute__((unused)) static __device__ __forceinline__ void cucov_write_entry(
    uint64_t ring, uint32_t shift, uint64_t position, uint64_t who, uint32_t word, uint32_t bits) {
  asm volatile("{ .reg .b32 %%t, %%u, %%known, %%mine; .reg .b64 %%ring, %%head, %%grid, %%a;"
               "mov.b64 %%ring, %0; mov.b32 %%u, %1; mov.b64 %%head, %2; mov.b64 %%grid, %3;"
               "@find_entry@mov.b32 %%t, %4; mov.b32 %%mine, %5; @write_what@@write_who@}"
               :: "l"(ring), "r"(shift), "l"(position), "l"(who), "r"(word), "r"(bits));
}
// clang-format on
