/* All that the C program knows of CUDA and of coverage. Functions that return int give 0 on success. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum { PROBE_BELOW, PROBE_INSIDE, PROBE_ABOVE, PROBE_EMPTY_RANGE, PROBE_COUNT };

void filter_require_gpu(void);
int filter_set_range(int low, int high);
int filter_run(int count); /* on the numbers from 0 to count - 1 */
int filter_take_coverage(unsigned char *bits);

#ifdef __cplusplus
}
#endif
