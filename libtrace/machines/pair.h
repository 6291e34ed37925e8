/* Joins a guest's recording to its host's, so that its steal and its disks' time lead on there. */
#ifndef WF_MACHINES_PAIR_H
#define WF_MACHINES_PAIR_H

#include "alignment.h"
#include "neighbours.h"
#include "steal.h"

/* One of the guest's disks, as the host served it. */
struct wf_backend {
	int32_t key;		 /* the guest's device */
	uint64_t requests, fits; /* of the guest's that the host's recording covers */
	WF_VEC(int32_t) disks;	 /* the host's */
	WF_TABLE(struct wf_backend_thread { uint32_t key; }) threads;
	struct wf_track whereabouts; /* on the host's clock; each value is a situation's id */
	bool is_joined;
};

struct wf_situation_row {
	struct wf_in_host key; /* with the host's names */
};

/* Set `neighbours.host`, and leave the rest zero. */
struct wf_pair {
	struct wf_neighbours neighbours;
	struct wf_alignment alignment;
	uint64_t bound, usual_bound; /* on the clocks' error: the largest, and the median */
	uint64_t overlap;	     /* of the recordings */
	struct wf_notes warnings;

	WF_TABLE(struct wf_backend) backends;
	WF_TABLE(struct wf_situation_row) situations;

	struct wf_trace *trace; /* the guest's, which gets the names; set it before the analysis */
	WF_VEC(struct wf_share {
		wf_name holder;
		uint64_t ns;
	}) shares;
};

/* pair.c: `domain` is the guest's name or number, or NULL to go by the evidence. */
WF_MUST_CHECK struct wf_error *wf_pair_join(struct wf_pair *pair, struct wf_guest *guest,
					    const char *domain);
/* Gives the guest's trace the warnings, and the fact "joined". */
void wf_pair_describe(struct wf_pair *pair, struct wf_trace *trace);
void wf_pair_free(struct wf_pair *pair);

/* A name of the host's trace as one of the guest's. */
static inline wf_name wf_pair_name(struct wf_pair *pair, wf_name name)
{
	return wf_trace_name(pair->trace, wf_trace_text(&pair->neighbours.host->trace, name));
}

/* backends.c */
void wf_pair_join_backends(struct wf_pair *pair, const struct wf_clues *clues,
			   struct wf_guest *guest);
/* Gives `visit` the parts of a disk's time, each with where the requests were in the host. */
void wf_pair_cut_service(struct wf_pair *pair, const struct wf_service *service,
			 void (*visit)(void *context, const struct wf_service *part),
			 void *context);

/* thieves.c: for a struct wf_thief_finder, whose context is the pair. */
void wf_pair_divide_stolen(void *context, int32_t cpu, struct wf_stolen stolen,
			   struct wf_stolen_list *parts);

#endif
