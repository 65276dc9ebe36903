/* What happens around the program's kernel launches, its waits and its copies. */
#pragma once

#include "collector/gpu/api_call.h"

void before_launch(const struct api_call *call); /* also a cooperative one */
void before_launch_ex(const struct api_call *call);
void before_launch_on_devices(const struct api_call *call);

/* `detail` says which of cuLaunch, cuLaunchGrid and cuLaunchGridAsync it is. */
enum { OLD_PLAIN, OLD_GRID, OLD_GRID_ASYNC };
void before_old_launch(const struct api_call *call);

void after_launch(const struct api_call *call);
void after_launch_on_devices(const struct api_call *call);

void after_context_wait(const struct api_call *call); /* `detail` is true if it names the context */
void after_stream_wait(const struct api_call *call);
void after_stream_query(const struct api_call *call);
void before_event_record(const struct api_call *call);
void after_event_record(const struct api_call *call);
void before_event_destroy(const struct api_call *call);
void after_event_wait(const struct api_call *call);
void after_other_wait(const struct api_call *call); /* one that does not say which launches it waited for */

/* `detail` holds these, and for a fill the size of an element. */
enum { COPY_ASYNC = 8, COPY_TO_HOST = 16, COPY_ANY_WAY = 32, FILL_SIZE_MASK = 7 };
void before_copy(const struct api_call *call);
void after_copy(const struct api_call *call);

/* For graph launches, which have hooks of their own. */
void note_thread_launched(void);
