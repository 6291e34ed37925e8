/* Who had the CPU that a runnable thread lacked. */
#ifndef WF_HOLDERS_H
#define WF_HOLDERS_H

#include "evidence.h"
#include "libtrace/chains/instants.h"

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

#endif
