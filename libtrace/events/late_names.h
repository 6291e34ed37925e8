/* Names of JIT code that became known, or doubtful, after its stacks had been stored. */
#ifndef WF_EVENTS_LATE_NAMES_H
#define WF_EVENTS_LATE_NAMES_H

#include <wakeflame/bytes.h>
#include <wakeflame/trace.h>

/* Stands for the map's name where that gives the address to several functions. */
#define WF_DISPUTED_CODE "disputed"

struct wf_late_name {
	struct wf_late_key {
		uint64_t address, build_id;
	} key;
	wf_name name;
	bool is_withdrawn;
};

/* All zeros is empty. */
struct wf_late_names {
	WF_TABLE(struct wf_late_name) rows;
};

/* Appends to the trace's `late_names`. An empty name withdraws the one that was given. */
void wf_late_name_add(struct wf_trace *trace, const char *build_id, uint64_t address,
		      const char *name);
/* Takes the bytes of another trace's `late_names`. Ignores what follows any damage. */
void wf_late_names_read(struct wf_late_names *names, struct wf_trace *trace,
			struct wf_cursor bytes);
void wf_late_names_apply(const struct wf_late_names *names, struct wf_trace *trace,
			 struct wf_location *location);

#endif
