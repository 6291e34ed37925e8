/* A fair sample of one finding's waits, from which its graph is drawn. */
#ifndef WF_SPECIMENS_H
#define WF_SPECIMENS_H

#include "findings.h"

struct wf_specimen {
	struct wf_excerpt shown; /* of its blocked part, or else its runnable one */
	uint64_t start, length;	 /* of the whole wait */
	uint64_t ns;		 /* that it gave to the finding */
	uint64_t weight;	 /* of the finding's time that it stands for */
	uint32_t doing;
};

/* All zeros is none. */
struct wf_specimens {
	struct wf_specimen *items;
	size_t count, capacity;
};

/* The parts of one wait come in a row. `findings` is how many have to share the memory. */
void wf_specimens_add(struct wf_specimens *specimens, struct wf_specimen part, size_t findings);
/* One of middling length that went mostly to the finding, if any did; or NULL. Reorders them. */
const struct wf_specimen *wf_typical_specimen(struct wf_specimens *specimens);
uint64_t wf_specimens_weight(const struct wf_specimens *specimens);

#endif
