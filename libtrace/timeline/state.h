#ifndef WF_TIMELINE_STATE_H
#define WF_TIMELINE_STATE_H

#include <wakeflame/kernel.h>
#include <wakeflame/timeline.h>

#include "estimates.h"
#include "libtrace/resources/resources.h"

/* Handlers nest only where one demultiplexes others, as Xen's upcall does on ARM. */
#define MAX_NESTED_HANDLERS 4

enum phase {
	PHASE_UNSEEN,
	PHASE_NEWBORN,
	PHASE_RUNNING,
	PHASE_WAITING,
	PHASE_UNKNOWN,
	PHASE_DEAD,
};

struct open_handler {
	struct wf_handler handler; /* while open, `own_ns` sums the time that was not its own */
	bool open;
};

struct thread {
	struct wf_thread public;
	enum phase phase;
	uint64_t since;
	int32_t cpu;
	struct wf_wait wait;	 /* while unseen: what /proc said, if `state` is set */
	struct wf_object object; /* of that wait */
	struct wf_conduct conduct;
	bool woken;
	bool is_pruned;		     /* only during wf_timeline_prune() */
	struct wf_waker early_waker; /* came while the thread still ran */
	bool exiting, target_from_next_run, target_from_exec;
	bool names_only_itself; /* it is known to have started no thread */
	wf_name unsure_name;	/* it gave this name to itself or to another thread */
	uint64_t seen_running;	/* when an event first showed it on a CPU, with no switch to it */
	wf_name judged_name;	/* the last name that was found not to be a kernel thread's */

	struct held_wait { /* a wait from before the trace, held until its state is known */
		struct wf_wait wait;
		int32_t cpu;
		bool target, held;
	} first;

	struct open_handler softirq; /* by thread, since PREEMPT_RT can preempt one */
	uint64_t softirq_paused;

	struct wf_examples examples;
};

struct cpu {
	struct thread *current, *idle;
	bool current_moved; /* another CPU's clock already shows it running there */
	bool history_known; /* it has had a switch or a gap */
	bool in_gap;
	struct open_handler hardirqs[MAX_NESTED_HANDLERS];
	unsigned int hardirq_depth;
	wf_name ended_line, ended_softirq;
};

struct tid_row {
	int32_t key;
	struct thread *thread;
};

struct interrupt_name {
	struct interrupt_key {
		wf_name handler, stub;
		uint32_t soft;
	} key;
	wf_name name;
};

struct wf_timeline {
	struct wf_trace *trace;
	struct wf_observer observer;
	struct wf_summary summary;
	uint64_t now;
	unsigned int open_gaps;
	bool all_in_gap, had_full_gap; /* a gap of every CPU is open, or has been */
	uint32_t execs, last_id;
	bool is_live; /* see live.h */
	bool has_budget, has_periods;
	uint64_t min_wait; /* the recorder dropped the stacks of shorter waits */
	WF_VEC(struct cpu) cpus;
	WF_VEC(struct thread *) threads;
	WF_TABLE(struct tid_row) by_tid;
	struct wf_stack_cache stacks;
	struct wf_estimates estimates;
	WF_TABLE(struct interrupt_name) interrupt_names;
	struct wf_resources *resources; /* NULL if it is live */
	char *target_cgroup;		/* or NULL */
	struct thread spare;		/* stands in when memory has run out */
};

static inline struct wf_stack_parts stack_parts(struct wf_timeline *timeline, wf_stack stack)
{
	return wf_stack_parts(&timeline->stacks, timeline->trace, stack);
}

static inline bool is_in_gap(const struct wf_timeline *timeline, const struct cpu *cpu)
{
	return cpu->in_gap || timeline->all_in_gap;
}

static inline bool is_traced(const struct wf_timeline *timeline, const struct thread *thread)
{
	return !timeline->summary.target_only || thread->public.target;
}

static inline bool has_quotas(const struct wf_timeline *timeline)
{
	return timeline->resources && timeline->resources->quotas.is_active;
}

static inline bool is_or_will_be_target(const struct thread *thread)
{
	return thread->public.target || thread->target_from_exec || thread->target_from_next_run;
}

/* Each of these files calls only those above it. */

/* threads.c: the table of threads */
struct thread *wf_thread_create(struct wf_timeline *timeline, int32_t tid);
struct thread *wf_thread_find(struct wf_timeline *timeline, int32_t tid);
struct thread *wf_thread_get(struct wf_timeline *timeline, struct cpu *cpu, int32_t tid);
struct thread *wf_thread_get_alive(struct wf_timeline *timeline, struct cpu *cpu, int32_t tid);
wf_name wf_thread_name(struct wf_timeline *timeline, const struct thread *thread);
void wf_thread_exchange_tids(struct wf_timeline *timeline, struct thread *a, struct thread *b);

/* interrupts.c: which handlers are open, and so who a waker is */
void wf_interrupts_enter(struct wf_timeline *timeline, struct cpu *cpu, struct thread *current,
			 const struct wf_event *event);
void wf_interrupts_exit(struct wf_timeline *timeline, struct cpu *cpu, struct thread *current,
			const struct wf_event *event);
void wf_interrupts_forget(struct cpu *cpu);
/* Of an event that has no stack. */
uint8_t wf_interrupts_context(struct cpu *cpu, const struct thread *current,
			      const struct wf_event *event);
struct wf_waker wf_interrupts_waker(struct wf_timeline *timeline, struct cpu *cpu,
				    struct thread *current, const struct wf_event *event);

/* emit.c: gives spans to the observer, cut where their cause changes */
void wf_emit_span(struct wf_timeline *timeline, struct wf_span span);
void wf_emit_wait(struct wf_timeline *timeline, const struct thread *thread,
		  const struct wf_wait *wait, int32_t left_cpu, int32_t next_cpu, bool target);

/* spans.c: what each thread is doing */
void wf_spans_running_since_start(struct wf_timeline *timeline, struct thread *thread, int32_t cpu);
void wf_spans_switch(struct wf_timeline *timeline, struct cpu *cpu, struct thread *previous,
		     const struct wf_event *event);
void wf_spans_wake(struct wf_timeline *timeline, struct thread *thread,
		   const struct wf_waker *waker);
/* Ends a running span and starts another, since the thread is about to change. */
void wf_spans_split(struct wf_timeline *timeline, struct thread *thread);
/* An event shows that the thread runs on this CPU, though no switch has said so. */
void wf_spans_seen_running(struct wf_timeline *timeline, struct cpu *cpu, struct thread *thread);
/* The thread is the target from now on. `cpu` is where it is known to run, or NULL. */
void wf_spans_become_target(struct wf_timeline *timeline, struct cpu *cpu, struct thread *thread);
/* A NULL `cpu` is all of them. */
void wf_spans_gap(struct wf_timeline *timeline, struct cpu *cpu);
void wf_spans_end(struct wf_timeline *timeline, struct thread *thread);

/* sightings.c: what the recorder read from /proc while a wait lasted */
void wf_sighting_of_stack(struct wf_timeline *timeline, const struct wf_event *event);
void wf_sighting_of_object(struct wf_timeline *timeline, const struct wf_event *event);

/* identity.c: who is who */
struct thread *wf_thread_on_cpu(struct wf_timeline *timeline, struct cpu *cpu,
				const struct wf_event *event);
void wf_thread_fork(struct wf_timeline *timeline, struct thread *parent,
		    const struct wf_event *event);
void wf_thread_exec(struct wf_timeline *timeline, struct cpu *cpu, const struct wf_event *event);
void wf_thread_rename(struct wf_timeline *timeline, struct cpu *cpu, struct thread *current,
		      const struct wf_event *event);
void wf_thread_set_arguments(struct wf_timeline *timeline, const struct wf_event *event);
void wf_threads_forget_arguments(struct wf_timeline *timeline);
void wf_thread_describe(struct wf_timeline *timeline, const struct wf_event *event);
/* A process's leader takes its threads along. */
void wf_thread_move(struct wf_timeline *timeline, int32_t tid, wf_name cgroup);
void wf_thread_mark_target(struct wf_timeline *timeline, const struct wf_event *event);

#endif
