#ifndef WF_CAPTURE_CORE_H
#define WF_CAPTURE_CORE_H

#include "procfs.h"
#include "recorders/user/source.h"
#include "settings.h"
#include "watchdog.h"

enum instance_use {
	INSTANCE_MAIN,
	INSTANCE_PLAIN, /* for events without stacks, when the main one gives every event a stack */
	INSTANCES,
};

enum lane {
	LANE_AT_START,
	LANE_ANNOTATIONS,
	LANE_INTERFERENCE,
	LANE_FIRST_READER,
};

/* One CPU's ring buffer in one instance. */
struct reader {
	struct wf_capture *capture;
	const struct wf_instance *instance;
	uint32_t lane;
	int fd;
	struct tracefs_cpu *cpu;
	struct wf_ftrace_stream stream;
	uint64_t read_until; /* its buffer had no earlier event left */
	uint64_t pages;	     /* read in this drain */
};

struct active_recorder {
	const struct wf_recorder *recorder;
	void *state;
};

struct waker_name {
	int32_t key;
	wf_name name;
};

struct interference {
	struct wf_settings settings;
	const struct wf_setting *changed; /* at the last look */
	uint64_t last_look, intact_until;
	uint64_t last_switch, last_waking;
	uint64_t gap_start; /* 0 outside a gap */
	uint64_t untraced;  /* the length of the gaps that have ended */
};

struct wf_capture {
	struct wf_capture_options options;
	struct wf_instance_name name;
	int name_lock;
	struct wf_watchdog watchdog;
	struct wf_instance instances[INSTANCES];
	bool stacks_by_option;
	struct wf_pool enabled;	 /* names of events */
	struct wf_pool triggers; /* the files that have one of ours */
	WF_VEC(struct active_recorder) recorders;

	struct {
		const struct wf_user_source *source; /* or NULL */
		void *state;
		size_t tried;
		char refusals[512]; /* why the better ones do not work */
	} user;
	bool ftrace_takes_user_stacks, perf_samples_tickless_cpus;
	struct interference interference;
	struct budget *budget; /* or NULL */
	struct flight *flight; /* or NULL */

	struct wf_trace trace;
	struct wf_kallsyms kallsyms;
	struct wf_pool modules; /* that `kallsyms` has */
	uint64_t uevents;	/* when they were listed */
	struct wf_ftrace *ftrace;
	struct wf_writer *writer;
	WF_VEC(struct reader) readers;
	uint8_t *page;
	uint64_t buffer_size;

	bool kernel_ids;       /* /proc's thread ids are the trace's */
	int32_t command_tid;   /* as the kernel knows it */
	uint64_t clock_offset; /* from this process's monotonic clock to the trace's */
	WF_TABLE(struct waker_name) waker_names;

	uint64_t start_time, stop_time, last_flush, horizon, pause;
	uint64_t stack_walks;
	bool has_snapshot, stopped;
};

/* Those that the configuration selects, ended by NULL. */
extern const struct wf_recorder *const wf_recorders[];

/* capture.c */
bool wf_capture_uses(const struct wf_capture *capture, const char *recorder);
uint64_t wf_capture_now(const struct wf_capture *capture);
WF_MUST_CHECK struct wf_error *wf_capture_write_all(struct wf_capture *capture, const char *file,
						    const char *text);
/* NULL without memory. */
struct wf_capture *wf_capture_new(const struct wf_capture_options *options);
/* Creates the instances and finds out how this kernel behaves. */
WF_MUST_CHECK struct wf_error *wf_capture_prepare(struct wf_capture *capture);

/* events.c */
WF_MUST_CHECK struct wf_error *wf_events_load_format(struct wf_capture *capture, const char *system,
						     const char *event);
WF_MUST_CHECK struct wf_error *wf_events_open_decoder(struct wf_capture *capture);
/* Undoes the slow parts one by one, before the instances are removed. */
void wf_events_disarm(struct wf_capture *capture);

/* kernel_symbols.c */
void wf_symbols_load(struct wf_capture *capture);
void wf_symbols_refresh(struct wf_capture *capture);

/* interference.c */
/* Takes the instances' settings as the right ones. */
void wf_interference_begin(struct wf_capture *capture);
/* Checks them, and changes nothing but its own state. */
void wf_interference_look(struct wf_capture *capture, uint64_t now, bool is_last);
/* Starts or ends a gap, by the last look. */
void wf_interference_report(struct wf_capture *capture);

/* probe.c */
WF_MUST_CHECK struct wf_error *wf_probe_kernel(struct wf_capture *capture);

/* Turns ftrace's user stacks on, if this kernel has them. */
WF_MUST_CHECK struct wf_error *wf_probe_user_stacks(struct wf_capture *capture);

/* user_stacks.c; with `auto`, these go on to the next method where one fails */
WF_MUST_CHECK struct wf_error *wf_user_stacks_open(struct wf_capture *capture);
WF_MUST_CHECK struct wf_error *wf_user_stacks_arm(struct wf_capture *capture);
void wf_user_stacks_close(struct wf_capture *capture);

/* readers.c */
/* Raises the soft limit to the hard one. */
void wf_raise_limit(int resource);
WF_MUST_CHECK struct wf_error *wf_readers_open(struct wf_capture *capture,
					       const struct wf_instance *instance);
void wf_readers_close(struct wf_capture *capture);
/* Decodes the next page, if there is one. */
WF_MUST_CHECK struct wf_error *wf_reader_next_page(struct reader *reader, bool *got_page);
void wf_reader_restart(struct reader *reader, struct wf_event_sink sink);

/* store.c */
/* From now on the reader's events are stored. */
void wf_store_connect(struct reader *reader);
void wf_capture_store(struct wf_capture *capture, uint32_t lane, const struct wf_event *event);
/* For a CPU's events that do not come from ftrace. */
uint32_t wf_capture_spare_lane(const struct wf_capture *capture, int cpu);

/* drain.c */
void wf_drain_begin(struct wf_capture *capture);
/* Empties the ring buffers into the writer, without promising a watermark. */
WF_MUST_CHECK struct wf_error *wf_drain_buffers(struct wf_capture *capture);
WF_MUST_CHECK struct wf_error *wf_drain_flush(struct wf_capture *capture);

/* ../budget */
WF_MUST_CHECK struct wf_error *wf_budget_open(struct wf_capture *capture);
void wf_budget_close(struct budget *budget);
WF_MUST_CHECK struct wf_error *wf_budget_follow(struct budget *budget,
						const struct wf_tracepoint *tracepoint);
/* An event of the main instance, and then one of the plain instance, on the CPU of `stacked`. */
void wf_budget_add_twin(struct budget *budget, const struct wf_event *event);
WF_MUST_CHECK struct wf_error *wf_budget_join(struct budget *budget, struct reader *stacked,
					      struct wf_event *event);
/* Does the same for a whole run, if none of its events can have a twin. */
bool wf_budget_skip_run(struct budget *budget, struct wf_run *run);
WF_MUST_CHECK struct wf_error *wf_budget_review(struct budget *budget, uint64_t now);
void wf_budget_renumber(struct budget *budget, const struct wf_trace *old);

/* ../flight; opening it also opens the writer */
WF_MUST_CHECK struct wf_error *wf_flight_open(struct wf_capture *capture);
void wf_flight_begin(struct flight *flight, uint64_t time);
void wf_flight_close(struct flight *flight);
void wf_flight_add(struct flight *flight, uint32_t lane, const struct wf_event *event);
/* No event before `horizon` is still to come. */
WF_MUST_CHECK struct wf_error *wf_flight_advance(struct flight *flight, uint64_t horizon);
/* Whether the trace's tables may hold names and stacks of events that have been dropped. */
bool wf_flight_tables_are_stale(const struct flight *flight);
void wf_flight_renumber(struct flight *flight, const struct wf_trace *old);

/* target.c */
/* The processes that are traced, as /proc numbers them. */
void wf_capture_processes(const struct wf_capture *capture, struct wf_pids *pids);
WF_MUST_CHECK struct wf_error *wf_target_restrict(struct wf_capture *capture);
/* After a gap, in which its forks went unseen. */
void wf_target_mark_again(struct wf_capture *capture);
/* Marks the target, and notes what the threads that already exist are doing. */
WF_MUST_CHECK struct wf_error *wf_target_snapshot(struct wf_capture *capture);

#endif
