/* Tells when kernels that NVRTC made run plain because the hook could not reach that NVRTC. Code does not say
 * what compiled it, so this goes by such an NVRTC being there while code is loaded from the heap. */
#pragma once

/* For a cubin or PTX that the program has loaded from memory. Call it without the lock. */
void jit_kernels_note_image(const void *image);

/* For a kernel that ran without probes. */
void jit_kernels_note_plain_launch(void);
