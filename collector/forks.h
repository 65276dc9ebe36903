/* Forked children have no thread of ours, so their host probes are lost unless they call exit. A count in
 * shared memory lets the parent tell that one did not. */
#pragma once

void forks_before(void);
void forks_in_child(void);

/* In a child: its results are written, or its own shard will show that it died. */
void forks_mark_reported(void);

/* Marks each test inexact that had a child that has not reported. */
void forks_finish(void);
