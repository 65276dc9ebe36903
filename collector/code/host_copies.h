/* Like inline_copies.h, for the host's linker. device/attach.inc describes the sections that tell. */
#pragma once

/* Records a problem for each probed inline function whose copy the linker dropped from the program or library
 * at `address`. Each is examined once. Call it without the lock. */
void host_copies_check(const void *address);
