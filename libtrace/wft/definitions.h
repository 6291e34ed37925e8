/* The writer's tables: gives each string, location, stack and shape an id in the file, once. */
#ifndef WF_WFT_DEFINITIONS_H
#define WF_WFT_DEFINITIONS_H

#include "format.h"

struct wft_shape_row {
	struct wf_event key;
	uint32_t successor; /* the shape that came after it last time */
};

struct wft_definitions {
	const struct wf_trace *trace;
	WF_VEC(uint32_t) file_ids[WFT_SHAPES]; /* by the trace's id; 0 until defined */
	WF_TABLE(struct wft_shape_row) shapes;
	uint32_t defined[WFT_TABLES];
	struct wf_buffer unwritten[WFT_TABLES];
	uint64_t last_address;
	WF_VEC(wf_stack) undefined_callers;
};

size_t wft_definitions_memory(const struct wft_definitions *definitions);
/* Leaves the tables empty and ready for use. */
void wft_definitions_clear(struct wft_definitions *definitions);

/* The id of everything in `event` but its time and CPU. */
uint32_t wft_find_shape(struct wft_definitions *definitions, const struct wf_event *event,
			uint32_t previous);

/* The same, quickly if it is the shape that followed `previous`, which may be 0, last time. */
static inline uint32_t wft_shape_id(struct wft_definitions *definitions,
				    const struct wf_event *event, uint32_t previous)
{
	const size_t rest = offsetof(struct wf_event, other);
	const struct wft_shape_row *rows = definitions->shapes.items;
	uint32_t id = previous ? rows[previous - 1].successor : 0;

	if (id && rows[id - 1].key.tid == event->tid && rows[id - 1].key.value == event->value &&
	    memcmp((const char *)&rows[id - 1].key + rest, (const char *)event + rest,
		   sizeof(*event) - rest) == 0)
		return id;
	return wft_find_shape(definitions, event, previous);
}

#endif
