/* The files of a rotating recording. Each is whole, and consecutive ones also read as one. */
#ifndef WF_WFT_PARTS_H
#define WF_WFT_PARTS_H

#include <wakeflame/wft.h>

struct wf_part {
	uint64_t recording; /* the same in all of its parts */
	uint64_t number;    /* from 1; 0 for a file that is no part */
};

/* After wf_writer_finish(): forgets all ids, and writes the header of another file. */
WF_MUST_CHECK struct wf_error *wf_writer_start_again(struct wf_writer *writer);
/*
 * Right after the header. In any part but the first, the events up to the next wf_writer_reset()
 * must only repeat what the part before it has said.
 */
WF_MUST_CHECK struct wf_error *wf_writer_mark_part(struct wf_writer *writer, struct wf_part part);

/* All zeros unless this is a regular file that starts as a part does. */
struct wf_part wf_wft_find_part(const char *path);

#endif
