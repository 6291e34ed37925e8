/*
 * A condition variable, a pipe or a poll may be a wait for work or for a result. Where its site
 * does not say which, this goes by how the threads treat each other in the whole trace.
 */
#ifndef WF_HABITS_H
#define WF_HABITS_H

#include "evidence.h"

/* Of one thread at one spot. */
struct wf_habit {
	int32_t votes; /* above 0, its waits there hold work up */
	uint8_t instants, handed_on, fits_lock, rules_out_lock;
	bool asks;	   /* it wakes its wakers in return */
	bool asks_nearest; /* the same, of wakers that wait at this spot too */
	bool is_lock;
	uint64_t next_instant, last_start, last_through; /* while they are learnt */
};

/* Of all threads at one spot. */
struct wf_spot_habit {
	uint64_t instants, at_lock, ruled_out;
	int64_t held_lead; /* how much more of the time there is held than idle */
	bool is_lock;
};

struct wf_sole_function {
	struct wf_sole_function_key {
		wf_name group, call;
	} key;
	wf_name function;
	bool has_others;
};

struct wf_waking_count {
	struct wf_waking_count_key {
		uint32_t waker;
		wf_name woken; /* a group */
	} key;
	uint64_t count;
};

/* The ids of two of a thread's usages, or 0. */
struct wf_routine {
	uint32_t rest;	    /* where it most often sleeps or takes requests */
	uint32_t open_wait; /* where it most often waits for another thread, to no known purpose */
};

/* Set `evidence`, and leave the rest zero. */
struct wf_habits {
	struct wf_evidence *evidence;
	struct wf_habit *by_usage;
	struct wf_spot_habit *by_spot;
	size_t spots;
	WF_TABLE(struct wf_sole_function) sole_functions;
	WF_VEC(struct wf_routine) routines; /* by thread */
	WF_TABLE(struct wf_waking_count) wakings;
};

/* Check the memory after it. */
void wf_learn_habits(struct wf_habits *habits);
void wf_habits_free(struct wf_habits *habits);

/* The site's words, with the purpose that the habits there show. */
struct wf_site_words wf_words_by_habit(const struct wf_habits *habits,
				       const struct wf_site_row *row);
/* The function in which a group makes that call, if there is just one; or 0. */
wf_name wf_sole_function(const struct wf_habits *habits, wf_name group, wf_name call);

static inline struct wf_habit *wf_habit_of(const struct wf_habits *habits,
					   const struct wf_usage *usage)
{
	return &habits->by_usage[usage - habits->evidence->sites.usages.items];
}

static inline bool wf_habit_holds(const struct wf_habit *habit)
{
	return habit->votes > 0 || habit->is_lock;
}

#endif
