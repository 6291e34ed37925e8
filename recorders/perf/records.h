/* The records that events.c asks for. Each is a whole number of words, as its header says. */
#ifndef WF_PERF_RECORDS_H
#define WF_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "recorders/user/resolver.h"

struct perf_sample {
	int32_t tid;
	struct wf_cursor tracepoint;
	const uint64_t *kernel_chain;
	size_t kernel_depth;
	struct raw_stack user;
};

struct perf_change {
	enum {
		CHANGE_FORK,
		CHANGE_EXEC,
		CHANGE_MAPPING,
	} kind;
	int32_t pid, parent;
	uint64_t time;
	struct mapping mapping;
	struct file_identity identity;
};

/* Of a sample, or of a record of another type. */
uint64_t wf_perf_time(const struct perf_event_header *record);
/* The number that a PERF_RECORD_LOST gives; 0 for any other record. */
uint64_t wf_perf_lost(const struct perf_event_header *record);

/* These are false for a record of another kind. What they give points into the record. */
bool wf_perf_parse_sample(const struct perf_event_header *record, bool has_tracepoint,
			  unsigned int max_depth, struct perf_sample *sample);
bool wf_perf_parse_change(const struct perf_event_header *record, struct perf_change *change);

#endif
