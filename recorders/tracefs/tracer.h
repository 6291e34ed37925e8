/*
 * Our share of ftrace: one or two instances, their ring buffers, and the events enabled in them.
 *
 * The main instance takes stacks. Where it takes them by an option and not by triggers, every event
 * in it gets one, so a plain instance holds the events that need none.
 */
#ifndef WF_TRACEFS_TRACER_H
#define WF_TRACEFS_TRACER_H

#include "libtrace/ftrace/ftrace.h"

#include "tracepoint.h"
#include "watchdog.h"

enum wf_instance_use {
	WF_INSTANCE_MAIN,
	WF_INSTANCE_PLAIN,
	WF_INSTANCES,
};

/* One CPU's ring buffer in one instance. */
struct wf_cpu_buffer {
	enum wf_instance_use use;
	int32_t cpu;
	int fd;
	struct tracefs_cpu *reader;
};

/* All zeros is none. Only this folder changes it. */
struct wf_tracer {
	struct wf_instance_name name;
	int name_lock;
	struct wf_watchdog watchdog;
	struct wf_instance instances[WF_INSTANCES];
	struct wf_ftrace *decoder; /* knows the formats of the enabled events */

	/* The main instance's come first, and any plain one's follow in the same order. */
	WF_VEC(struct wf_cpu_buffer) buffers;
	uint64_t buffer_size;

	bool stacks_by_option, takes_user_stacks;
	bool has_twins;		 /* see wf_tracer_add_plain_instance() */
	bool is_restricted;	 /* to some threads */
	struct wf_pool enabled;	 /* names of events */
	struct wf_pool triggers; /* the files that have one of ours */
};

/* tracer.c */
/* Makes the main instance, stopped. Close the tracer even if this fails. */
WF_MUST_CHECK struct wf_error *wf_tracer_open(struct wf_tracer *tracer, struct wf_trace *trace,
					      const struct wf_kallsyms *kallsyms);
/*
 * Changes to stacks by option. With `twins`, the plain instance records every event, and the main
 * one records a twin with a stack. Filters there can then drop stacks without losing events.
 */
WF_MUST_CHECK struct wf_error *wf_tracer_add_plain_instance(struct wf_tracer *tracer, bool twins);
/* Only notes the size, or with 0 one that suits the machine's memory. */
void wf_tracer_choose_buffer_size(struct wf_tracer *tracer, uint64_t size);
WF_MUST_CHECK struct wf_error *wf_tracer_allocate_buffers(const struct wf_tracer *tracer);
/* From now on traces only the threads added to set_event_pid, and their descendants. */
WF_MUST_CHECK struct wf_error *wf_tracer_restrict(struct wf_tracer *tracer);
WF_MUST_CHECK struct wf_error *wf_tracer_stop(const struct wf_tracer *tracer);
/* Appends to that file of each instance. */
WF_MUST_CHECK struct wf_error *wf_tracer_write(const struct wf_tracer *tracer, const char *file,
					       const char *text);
/* Leaves tracefs as it was found. */
WF_MUST_CHECK struct wf_error *wf_tracer_close(struct wf_tracer *tracer);

static inline bool wf_tracer_has_file(const struct wf_tracer *tracer, const char *file)
{
	return tracefs_file_exists(tracer->instances[WF_INSTANCE_MAIN].handle, file);
}

/* events.c */
bool wf_tracer_has_event(const struct wf_tracer *tracer, const char *system, const char *event);
WF_MUST_CHECK struct wf_error *wf_tracer_load_format(struct wf_tracer *tracer, const char *system,
						     const char *event);
bool wf_tracer_is_enabled(const struct wf_tracer *tracer, const char *event);
WF_MUST_CHECK struct wf_error *wf_tracer_enable(struct wf_tracer *tracer,
						const struct wf_tracepoint *tracepoint);
/* For one without stacks. */
WF_MUST_CHECK struct wf_error *wf_tracer_disable(struct wf_tracer *tracer,
						 const struct wf_tracepoint *tracepoint);
/* Undoes the slow settings one by one, before the instances are removed. */
void wf_tracer_disarm(struct wf_tracer *tracer);

/* buffers.c */
WF_MUST_CHECK struct wf_error *wf_tracer_open_buffers(struct wf_tracer *tracer,
						      enum wf_instance_use use);
void wf_tracer_close_buffers(struct wf_tracer *tracer);
/* Never blocks: `*size` is 0 if the buffer is empty. `page` needs the decoder's page size. */
WF_MUST_CHECK struct wf_error *wf_cpu_buffer_read(const struct wf_cpu_buffer *buffer, void *page,
						  size_t *size);
/* The text of the kernel's counters for that buffer, or NULL. The caller frees it. */
char *wf_tracer_buffer_stats(const struct wf_tracer *tracer, size_t number);
/* A stream that expects the stacks which this buffer's events will have. */
struct wf_ftrace_stream wf_tracer_stream(const struct wf_tracer *tracer,
					 const struct wf_cpu_buffer *buffer,
					 struct wf_event_sink sink);
/* Decodes a page. A damaged one is a warning and a gap, not an error. */
WF_MUST_CHECK struct wf_error *wf_tracer_decode(struct wf_ftrace_stream *stream, const void *page,
						size_t size, struct wf_notes *warnings);

#endif
