/* Makes a gap of all CPUs for as long as someone else has changed our tracefs instances. */
#ifndef WF_PIPELINE_INTERFERENCE_H
#define WF_PIPELINE_INTERFERENCE_H

#include "recorders/common/clock.h"
#include "recorders/tracefs/tracer.h"

/* What the last drain brought. */
struct wf_traffic {
	uint64_t bytes;
	uint64_t seen_until; /* both switches and wakings came up to this time */
};

struct wf_interference;

/* Takes the instances' settings as the right ones. NULL without memory. */
struct wf_interference *wf_interference_new(const struct wf_tracer *tracer,
					    const struct wf_clock *clock);
/* The instances cannot be removed before this. */
void wf_interference_free(struct wf_interference *watch);

/* Checks the settings, unless it has just done so. True if it did. */
bool wf_interference_look(struct wf_interference *watch, uint64_t now, struct wf_traffic traffic);
/* Checks all of them, just before tracing is stopped. */
void wf_interference_look_last(struct wf_interference *watch);
/* True if a gap starts or ends by the last look. Then `edge` is the event to store. */
bool wf_interference_edge(struct wf_interference *watch, struct wf_notes *warnings,
			  struct wf_event *edge);

bool wf_interference_changed_clock(const struct wf_interference *watch);
/* No edge is still to come before this time. */
uint64_t wf_interference_horizon(const struct wf_interference *watch);
/* The length of all gaps so far. */
uint64_t wf_interference_untraced(const struct wf_interference *watch);

#endif
