/*
 * Finds the file that a thread is waiting for in a page fault. /proc has the mappings while the
 * wait lasts, and perf gives the address once the fault is over.
 */
#ifndef WF_RESOURCES_FAULTS_H
#define WF_RESOURCES_FAULTS_H

#include "looks.h"
#include "recorders/pipeline/stage.h"

/* Set the first two members, and leave the rest zero. */
struct wf_faults {
	struct wf_trace *trace;
	const struct wf_clock *clock;
	WF_VEC(struct faulting_thread) threads;
	WF_VEC(struct open_fault) open;
};

#ifdef CONFIG_RECORDER_PERF
/* May take the mappings out of the look. */
void wf_faults_follow(struct wf_faults *faults, struct wf_look *look);
/* Needed only while any are `open`. */
void wf_faults_note_run(struct wf_faults *faults, int32_t tid, uint64_t time);
void wf_faults_advance(struct wf_faults *faults, struct wf_progress *progress,
		       struct wf_stage *next);
void wf_faults_free(struct wf_faults *faults);
#else
#define wf_faults_follow(...) (void)0
#define wf_faults_note_run(...) (void)0
#define wf_faults_advance(...) (void)0
#define wf_faults_free(...) (void)0
#endif

#endif
