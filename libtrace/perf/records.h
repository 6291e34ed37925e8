/*
 * perf's records, in this machine's byte order. Each must be aligned, and as long as its header
 * says. A sample has TID, TIME and CALLCHAIN, then perhaps RAW, then perhaps REGS_USER (those of
 * struct wf_registers, and with RAW a call's first argument) with STACK_USER. Other records end in
 * TIME.
 */
#ifndef WF_PERF_RECORDS_H
#define WF_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "libtrace/unwind/resolver.h"

/* A sample with RAW has fewer registers, since each costs time at every event. */
#define WF_PERF_SMALL_COPY_LACKS (WF_IS_ARM64 ? 0 : WF_INPUT_BX | WF_INPUT_LINK)

struct wf_perf_sample {
	int32_t tid;
	struct wf_cursor tracepoint;
	const uint64_t *kernel_chain;
	size_t kernel_depth;
	uint64_t argument; /* the first, if the thread is in a system call; 0 if it is not known */
	struct wf_raw_stack user;
};

struct wf_perf_change {
	enum {
		WF_CHANGE_FORK,
		WF_CHANGE_EXEC,
		WF_CHANGE_MAPPING,
	} kind;
	int32_t pid, parent;
	uint64_t time;
	struct wf_mapping mapping;
	struct wf_file_identity identity;
};

/* Of a sample, or of a record of another type. */
static inline uint64_t wf_perf_time(const struct perf_event_header *record)
{
	size_t words = record->size / sizeof(uint64_t);
	size_t index = record->type == PERF_RECORD_SAMPLE ? 2 : words - 1;

	return index < words ? ((const uint64_t *)record)[index] : 0;
}

/* The number that a PERF_RECORD_LOST gives; 0 for any other record. */
uint64_t wf_perf_lost(const struct perf_event_header *record);
/* The thread whose end a PERF_RECORD_EXIT gives; 0 for any other record. */
int32_t wf_perf_exited_thread(const struct perf_event_header *record);

/* These are false for a record of another kind. What they give points into the record. */
bool wf_perf_parse_sample(const struct perf_event_header *record, bool has_tracepoint,
			  unsigned int max_depth, struct wf_perf_sample *sample);
bool wf_perf_parse_change(const struct perf_event_header *record, struct wf_perf_change *change);

/* Does nothing unless the record is a change. Changes must come in order of time. */
void wf_perf_apply_change(struct wf_spaces *spaces, const struct perf_event_header *record);

#endif
