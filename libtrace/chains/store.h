/*
 * The span store: what each thread was doing when, and who held each CPU. It is built once for all
 * views of a trace, and keeps only the parts that some view has asked for.
 */
#ifndef WF_STORE_H
#define WF_STORE_H

#include "libtrace/paths/paths.h"

enum wf_store_part {
	WF_STORE_HISTORIES = 1 << 0,
	WF_STORE_HOLDERS = 1 << 1,
	WF_STORE_SAMPLES = 1 << 2,
};

/* A waker: its frames, and the thread whose history goes on from there (0: none does). */
struct wf_hop {
	struct wf_hop_key {
		wf_path path;
		uint32_t thread;
	} key;
	wf_name name;
	const struct wf_thread *thread; /* NULL for an interrupt */
};

/* A span, reduced to what a chain shows of it. */
struct wf_piece {
	uint64_t start, end;
	wf_path doing;
	uint32_t hop; /* who ended it, if it was blocked */
};

/* One thread's pieces in order. The time between them is unknown. */
struct wf_history {
	WF_VEC(struct wf_piece) pieces;
	uint64_t born;
	uint32_t fork_hop;
	size_t last_sought; /* the next search is most likely near this piece */
};

/* A stretch of one CPU's time. */
struct wf_tenure {
	uint64_t start, end;
	wf_name name; /* of its holder; 0 if that is not known */
	bool idle;
};

struct wf_tenures {
	struct wf_tenure *items;
	size_t count, capacity;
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
	wf_path running, runqueue, unknown, no_waker, depth_limit; /* the notes of those names */

	WF_TABLE(struct wf_hop) hops;
	WF_VEC(uint32_t) hop_by_path;
	WF_VEC(struct wf_history) histories;	 /* by thread id */
	WF_VEC(struct wf_timed_samples) samples; /* by thread id */
	WF_VEC(struct wf_tenures) cpus;
	struct wf_piece newest; /* of the span that was added last */
};

/* Call it before the first span. */
void wf_store_keep(struct wf_store *store, unsigned int parts);
void wf_store_add_span(struct wf_store *store, const struct wf_span *span);
void wf_store_add_sample(struct wf_store *store, const struct wf_sample *sample);
void wf_store_free(struct wf_store *store);

/* How the lines of the span that was added last start. They go on through `*hop`, unless that is 0.
 */
wf_path wf_store_line_start(struct wf_store *store, const struct wf_span *span, uint32_t *hop);
/* A hop that has these frames. */
const struct wf_hop *wf_store_hop_with(const struct wf_store *store, wf_path path);
/* The index of the first piece that ends after `time`. */
size_t wf_history_seek(struct wf_history *history, uint64_t time);
/* The samples that a thread gave while it ran from `from` to `to`. They stay the store's. */
struct wf_timed_samples wf_store_samples(const struct wf_store *store, uint32_t thread,
					 uint64_t from, uint64_t to);

/* Goes through a CPU's holders. When a runnable span ends, its CPU's holders are known until then.
 */
struct wf_holder_walk {
	const struct wf_tenure *next, *end;
	uint64_t from, to;
};

struct wf_holder_walk wf_store_holders(const struct wf_store *store, int32_t cpu, uint64_t from,
				       uint64_t to);
/* The parts tile the walk's time. */
bool wf_holders_next(struct wf_holder_walk *walk, struct wf_tenure *part);

#endif
