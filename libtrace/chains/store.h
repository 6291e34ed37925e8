/*
 * The span store: what each thread was doing when, and who held each CPU. It is built once for all
 * views of a trace, and keeps only the parts that some view has asked for.
 */
#ifndef WF_STORE_H
#define WF_STORE_H

#include "libtrace/paths/paths.h"
#include "track.h"

enum wf_store_part {
	WF_STORE_HISTORIES = 1 << 0,
	WF_STORE_HOLDERS = 1 << 1,
	WF_STORE_SAMPLES = 1 << 2,
	WF_STORE_RESOURCES = 1 << 3, /* states are kept apart by those */
};

/* A waker: its frames, and the thread whose history goes on from there (0: none does). */
struct wf_hop {
	struct wf_hop_key {
		wf_path path;
		uint32_t thread;
		uint32_t is_inferred; /* no waking shows it */
	} key;
	wf_name name;
	const struct wf_thread *thread; /* NULL for an interrupt */
	bool is_submitter; /* it leads from a disk to the thread whose request it served */
	uint32_t loop;	   /* of an errand: the hop to the event loop that it was run for */
};

/* After the kinds of span: the time before a thread's fork, whose hop leads to its parent. */
#define WF_UNBORN WF_SPAN_KINDS

enum wf_state_flag {
	WF_STATE_UNINTERRUPTIBLE = 1 << 0,
	WF_STATE_ESTIMATED = 1 << 1,
	WF_STATE_AFTER_BLOCK = 1 << 2, /* the runnable part of a wait that has a blocked part */
	WF_STATE_GOES_ON = 1 << 3,     /* the span before it is of the same wait and kind */
	WF_STATE_SERVES = 1 << 4,      /* it waits at the server's end of a connection */
	WF_STATE_ASKS = 1 << 5,	       /* at a client's */
	WF_STATE_TRIES_AGAIN =
		1 << 6,		     /* it timed out, and the thread's next wait is for the same */
	WF_STATE_IS_ERRAND = 1 << 7, /* an event loop's wait that a request was waiting for too */
	WF_STATE_STOLEN = 1 << 8,
	WF_STATE_IN_HOST = 1 << 9, /* `resource` is who had the host's CPU, or its disk `stall` */
};

/* A span without its times. It has no padding, so that it can be a table's key. */
struct wf_state {
	wf_path doing;
	uint32_t hop; /* who ended it, if it was blocked; or 0 */
	union {
		int32_t cpu;	/* where it next ran, if it was runnable */
		wf_path stacks; /* if it was blocked, `doing` without any labels; 0 for a disk */
	};
	uint16_t kind, flags;
	wf_name resource, stall; /* as in struct wf_wait; a quota is a stall */
};

struct wf_state_row {
	struct wf_state key;
};

struct wf_service_row {
	struct wf_service_key {
		wf_name disk, name, work, principal;
		struct wf_in_host in_host;
	} key;
	uint32_t state;
};

/* What a thread was called from some time on. `subject` and `arguments` are as in wf_thread. */
struct wf_naming {
	uint64_t since;
	wf_name name, subject, arguments;
};

struct wf_history {
	const struct wf_thread *thread; /* NULL if nothing in the store refers to this id */
	struct wf_track states;		/* 0 is unknown time */
	WF_VEC(struct wf_naming) namings;
	bool has_fork;
};

/* A stretch of one CPU's time. */
struct wf_tenure {
	uint64_t start, end;
	wf_name name; /* of its holder; 0 if that is not known, or the CPU was idle */
	bool idle;
};

struct wf_timed_sample {
	uint64_t time, weight;
	wf_path path;
};

struct wf_timed_samples {
	struct wf_timed_sample *items;
	size_t count, capacity;
};

/* Set `paths`, and leave the rest zero. */
struct wf_store {
	struct wf_paths *paths;
	unsigned int parts;
	wf_path running, runqueue, no_waker, depth_limit; /* the notes of those names */
	struct wf_state unknown;
	uint32_t running_state;

	WF_TABLE(struct wf_hop) hops;
	WF_TABLE(struct wf_state_row) states;
	WF_VEC(struct wf_history) histories;	 /* by thread id */
	WF_VEC(struct wf_timed_samples) samples; /* by thread id */
	WF_VEC(struct wf_track) cpus;
	WF_TABLE(struct wf_service_row) services;
	WF_VEC(wf_name) program_names; /* by run: what the exec called its thread */
	uint64_t spans;		       /* in all histories */
	uint32_t newest;	       /* the state of the span that was added last */
	bool has_estimated_steal;
};

/* Call it before the first span. */
void wf_store_keep(struct wf_store *store, unsigned int parts);
void wf_store_add_span(struct wf_store *store, const struct wf_span *span);
void wf_store_add_service(struct wf_store *store, const struct wf_service *service);
void wf_store_add_sample(struct wf_store *store, const struct wf_sample *sample);
void wf_store_free(struct wf_store *store);

uint32_t wf_store_intern_state(struct wf_store *store, const struct wf_state *state);
uint32_t wf_store_intern_hop(struct wf_store *store, const struct wf_hop *hop);

static inline const struct wf_state *wf_store_state(const struct wf_store *store, uint32_t state)
{
	return state ? &store->states.items[state - 1].key : &store->unknown;
}

static inline uint32_t wf_store_state_id(const struct wf_store *store, const struct wf_state *state)
{
	return state == &store->unknown
		       ? 0
		       : wf_table_id(&store->states, (const struct wf_state_row *)state);
}

static inline const struct wf_hop *wf_store_hop(const struct wf_store *store, uint32_t hop)
{
	return &store->hops.items[hop - 1];
}

/* The value is the id of a state. */
static inline struct wf_stretch wf_store_span_at(struct wf_store *store, uint32_t thread,
						 uint64_t time)
{
	return wf_track_find(&store->histories.items[thread].states, time);
}

/* For a walk that may pass only so many spans. Steal makes three of one, so it takes one back. */
static inline int wf_state_steps(const struct wf_state *state)
{
	return state->flags & WF_STATE_STOLEN ? -1 : 1;
}

/* NULL if the state has none. It holds until a hop is added. */
static inline const struct wf_hop *wf_state_hop(const struct wf_store *store,
						const struct wf_state *state)
{
	return state->hop ? wf_store_hop(store, state->hop) : NULL;
}

/* Kernel threads and interrupts only finish a user thread's call. */
static inline bool wf_is_user_hop(const struct wf_hop *hop)
{
	return hop && hop->thread && !hop->thread->kernel && !hop->thread->idle;
}

/* The user thread whose history goes on behind a state; or 0. */
static inline uint32_t wf_state_waker(const struct wf_store *store, const struct wf_state *state)
{
	const struct wf_hop *hop = wf_state_hop(store, state);

	return wf_is_user_hop(hop) ? hop->key.thread : 0;
}

static inline const struct wf_state *wf_store_state_at(struct wf_store *store, uint32_t thread,
						       uint64_t time)
{
	return wf_store_state(store, wf_store_span_at(store, thread, time).value);
}

/* Whether it never blocks after `time`, but for the kernel's own locks on its way out. */
bool wf_store_is_ending(struct wf_store *store, uint32_t thread, uint64_t time);
/* How the lines of the span that was added last start. */
wf_path wf_store_line_start(struct wf_store *store, const struct wf_span *span);
struct wf_naming wf_store_naming(const struct wf_store *store, uint32_t thread, uint64_t time);
/* The samples that a thread gave while it ran from `from` to `to`. They stay the store's. */
struct wf_timed_samples wf_store_samples(const struct wf_store *store, uint32_t thread,
					 uint64_t from, uint64_t to);
/* Of those, the first from `time` on, or else the last; or NULL. */
const struct wf_timed_sample *wf_store_sample_near(const struct wf_store *store, uint32_t thread,
						   uint64_t from, uint64_t to, uint64_t time);

/*
 * Who held a CPU at `from`, and until when, but no later than `to`. When a runnable span ends, its
 * CPU's holders are known until then.
 */
struct wf_tenure wf_store_holder(struct wf_store *store, int32_t cpu, uint64_t from, uint64_t to);
/* How many tenures that time has. */
uint32_t wf_store_count_holders(struct wf_store *store, int32_t cpu, uint64_t from, uint64_t to);

#endif
