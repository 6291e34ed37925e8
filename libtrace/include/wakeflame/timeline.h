/*
 * The scheduler's state machine: events in, each thread's spans out. docs/views.md has its rules.
 */
#ifndef WAKEFLAME_TIMELINE_H
#define WAKEFLAME_TIMELINE_H

#include <wakeflame/trace.h>

/* The kernel cuts a thread's name to this many bytes. */
#define WF_LONGEST_THREAD_NAME 15

/* Stays in place until the timeline is freed. A reused tid is a new thread. */
struct wf_thread {
	uint32_t id; /* counts from 1 */
	int32_t tid, pid;
	wf_name name;			/* the latest */
	wf_name executable;		/* if its exec, or an ancestor's, is in the trace */
	uint32_t run;			/* numbers that exec among all of the trace's, from 1 */
	wf_name subject;		/* the file argument of that exec, fit to share; or 0 */
	wf_name arguments;		/* all after the program's name, which are private; or 0 */
	const struct wf_thread *leader; /* of its process; itself unless the trace says otherwise */
	const struct wf_thread *parent; /* if its fork is in the trace */
	wf_name parent_name;		/* at the fork */
	uint64_t born;			/* its fork, or the start of the trace */
	bool idle, kernel, target, ended;
	bool disk; /* a device, whose history is the requests that it served; it has no spans */
	wf_name cgroup; /* its path, or 0 */
};

/* For whom a kernel thread is working. */
struct wf_deputy {
	const struct wf_thread *principal; /* a user thread; NULL if none is known */
	wf_name principal_name;
	wf_name work; /* the label of a kworker's item, or 0 */
};

struct wf_waker {
	const struct wf_thread *thread; /* NULL for an interrupt */
	wf_name name;			/* 0 if there is no waker */
	wf_stack stack;
	wf_stack beyond; /* this outer part of `stack` is not the waker's */
	wf_stack user_stack;
	bool stack_skipped; /* to keep within a budget */

	/* What the waking came through: a peer, a disk, a journal or a work item. */
	uint8_t resource_kind;
	uint8_t connection_end; /* of the woken thread: an enum wf_connection_end */
	wf_name resource;	/* its label, or 0 */
	/*
	 * Until `handed_over`, the wait was for `origin`: the disk, the thread that queued the work
	 * item, or the waker itself if its packet was delivered later. NULL if there is none.
	 */
	wf_name origin_name;
	const struct wf_thread *origin;
	uint64_t handed_over;
};

/* From a switch-out to the next switch-in: blocked until `woken`, runnable after. */
struct wf_wait {
	uint64_t start, woken, end;
	wf_name name;
	wf_stack stack, user_stack;
	struct wf_waker waker;
	char state; /* a letter of ps; R if preempted */
	bool before_trace;
	bool complete;		/* both ends were seen */
	bool stack_skipped;	/* to keep within a budget */
	bool estimated;		/* its stack, or its waker's, is borrowed from a like wait */
	bool callers_inferred;	/* the outer frames of its user stack are those of a like one */
	uint8_t connection_end; /* an enum wf_connection_end */
	/* Labels, or 0: what the call was on (a file), and what held it up (a disk). */
	wf_name resource, stall;
	bool is_short; /* it has no stacks, since `record --min-wait` asked for longer ones */
};

enum wf_span_kind {
	WF_RUNNING,
	WF_RUNNABLE,
	WF_BLOCKED,
	WF_UNKNOWN,
	WF_SPAN_KINDS,
};

/* What went on in a guest's host, if the recordings of the two are joined. */
struct wf_in_host {
	wf_name place;	       /* the label of its disk, or "[runqueue]"; or 0 */
	wf_name holder;	       /* a thread's name, or a label such as "[domain web]" */
	uint32_t is_neighbour; /* of a disk's time: the holder is not the guest itself */
};

enum wf_steal_kind {
	WF_NOT_STOLEN,
	WF_STEAL_MEASURED,
	WF_STEAL_ESTIMATED,
};

/*
 * A thread's spans tile its lifetime. They come in order, except that a wait from before the
 * trace may come late, once its state is known. A wait may have several spans of one kind.
 */
struct wf_span {
	enum wf_span_kind kind;
	const struct wf_thread *thread;
	wf_name name;
	int32_t cpu; /* where it ran, last ran (blocked) or next ran (runnable); or WF_NO_CPU */
	uint64_t start, end;
	const struct wf_wait *wait; /* that this is a part of, or NULL; valid during the call */
	bool target;
	bool switched_out; /* a running span that a switch ended */
	wf_name throttle;  /* the label of the quota that held a runnable span back, or 0 */
	const struct wf_deputy *deputy; /* of a running kernel thread, or NULL; as `wait` */

	/* A view that `shows_steal` gets running and runnable spans in parts. For others these are
	 * 0. */
	uint8_t steal;			  /* an enum wf_steal_kind */
	uint64_t cut_before, cut_after;	  /* how long the other parts are */
	const struct wf_in_host *in_host; /* of a stolen one, or NULL; as `wait` */
};

/* A disk's time that went to one submitter's requests. */
struct wf_service {
	const struct wf_thread *disk;
	uint64_t start, end;
	const struct wf_thread *submitter; /* NULL if no request in flight has a known one */
	wf_name name;
	struct wf_deputy deputy;
	int32_t device;
	const struct wf_in_host *in_host; /* or NULL */
};

struct wf_sample {
	uint64_t time;
	const struct wf_thread *thread;
	wf_name name;
	int32_t cpu;
	wf_stack stack, user_stack; /* of the interrupted code */
	bool has_stack;		    /* if so and both are empty, it was in user mode */
	bool in_running_span;
	bool in_interrupt; /* the interrupted code was itself a handler or a softirq */
	uint64_t weight;   /* its period, where those differ; otherwise 1 */
};

/* One run of an interrupt handler. */
struct wf_handler {
	enum wf_handler_kind kind;
	int32_t number, cpu;
	const struct wf_thread *interrupted;
	wf_name name;
	wf_stack stack, beyond; /* as in struct wf_waker */
	uint64_t start, end;
	uint64_t own_ns; /* without nested handlers and preemption */
	bool xen_upcall; /* as its stack shows */
};

/* Any callback may be NULL. */
struct wf_observer {
	void (*span)(void *context, const struct wf_span *span);
	void (*sample)(void *context, const struct wf_sample *sample);
	void (*handler)(void *context, const struct wf_handler *handler);
	void (*event)(void *context, const struct wf_event *event);
	void *context;
	void (*service)(void *context, const struct wf_service *service);
	/* Gives a variable's name as its source has it. */
	wf_name (*demangle)(struct wf_trace *trace, wf_name symbol);
	/* Many waits of one thread at one stack. Only the span's length means anything. */
	void (*summed_wait)(void *context, const struct wf_span *span);
};

struct wf_summary {
	uint64_t start, end;
	uint64_t events, switches, switch_stacks, wakings, wakeups, samples, handlers;
	uint64_t lost_events, gaps, uncounted_gaps;
	uint64_t inversions; /* events out of order because the CPUs' clocks differ */
	uint64_t missing_switches;
	uint64_t inferred_callers; /* switches and wakings with WF_FLAG_CALLERS_INFERRED */
	uint64_t last_arrival; /* when a thread that was there from the start last showed itself */
	uint64_t steal_ns, estimated_ns;
	uint64_t target_execs, execs_with_arguments, execs_with_subject;
	uint32_t cpus, threads;
	int32_t last_cpu;
	const struct wf_thread *target; /* the first, or NULL */
	bool target_only;		/* no other thread was traced */
	bool has_scheduler;		/* switches were recorded, if there were any */
	bool wakers_unsure; /* a waking had neither flags nor a stack to show an interrupt by */
	bool started;
	bool has_summed_waits;
	bool has_cgroups; /* some thread's is known */
};

struct wf_timeline;

/* NULL without memory. */
struct wf_timeline *wf_timeline_new(struct wf_trace *trace, const struct wf_observer *observer);
void wf_timeline_free(struct wf_timeline *timeline);
/* Events must come in order of time. */
void wf_timeline_event(struct wf_timeline *timeline, const struct wf_event *event);
/*
 * Whether `matters` holds for any thread that has been waiting since before `time`. It gets the
 * state, which is 0 if that is not known yet.
 */
bool wf_timeline_any_waiting(const struct wf_timeline *timeline, uint64_t time,
			     bool (*matters)(void *context, const struct wf_thread *thread,
					     char state),
			     void *context);
/* The thread that has this tid now, or NULL. */
const struct wf_thread *wf_timeline_thread(struct wf_timeline *timeline, int32_t tid);
/* Ends all open spans, and adds what went wrong to the trace's warnings. */
void wf_timeline_finish(struct wf_timeline *timeline);
const struct wf_summary *wf_timeline_summary(const struct wf_timeline *timeline);

#endif
