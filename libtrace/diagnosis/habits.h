/* How groups of threads treat each other in the whole trace, whatever is shown. */
#ifndef WF_HABITS_H
#define WF_HABITS_H

#include "evidence.h"
#include "libtrace/chains/instants.h"

/* Sums keyed by a pair of groups. */
struct wf_name_pair {
	struct wf_name_pair_key {
		wf_name first, second;
	} key;
	uint64_t sum;
};

struct wf_name_pairs {
	WF_TABLE(struct wf_name_pair) table;
};

/* Who held the CPU during a runnable time, or a part of one. */
struct wf_holding {
	wf_name group; /* 0 if it was idle, or that is not known */
	bool idle;
	uint64_t ns;
};

/* All zeros is empty. */
struct wf_holdings {
	WF_VEC(struct wf_holding) parts;
	bool estimated;
	uint64_t spent; /* tenures looked at, beyond each wait's own allowance */
	struct wf_instants instants;
};

/* Replaces the parts. */
void wf_find_holdings(const struct wf_evidence *evidence, int32_t cpu, uint64_t from, uint64_t to,
		      struct wf_holdings *holdings);
void wf_holdings_free(struct wf_holdings *holdings);

struct wf_habits {
	struct wf_name_pairs wakings; /* how often the first ended a wait of the second */
	WF_VEC(wf_name) main_holders; /* by group: who kept it off a CPU most */
};

struct wf_habits wf_learn_habits(const struct wf_evidence *evidence);
void wf_habits_free(struct wf_habits *habits);

uint64_t wf_name_pairs_sum(const struct wf_name_pairs *pairs, wf_name first, wf_name second);

#endif
