/* The writer's tables: gives each string, location, stack and shape an id in the file, once. */
#ifndef WF_WFT_DEFINITIONS_H
#define WF_WFT_DEFINITIONS_H

#include "format.h"

/* A bit for each of the event's values that is not 0. */
static inline uint32_t wft_value_mask(const struct wf_event *event)
{
	uint32_t mask = event->value != 0;

	for (int i = 0; i < WF_MORE_VALUES; i++)
		mask |= (uint32_t)(event->more[i] != 0) << (i + 1);
	return mask;
}

static inline bool wft_has_values(const struct wf_event *event)
{
	uint64_t any = event->value;

	for (int i = 0; i < WF_MORE_VALUES; i++)
		any |= event->more[i];
	return any;
}

/* The fields from `tid` to `flags` lie side by side in an event. */
#define WFT_SHAPE_START offsetof(struct wf_event, tid)
#define WFT_SHAPE_SIZE (offsetof(struct wf_event, more) - WFT_SHAPE_START)

struct wft_shape_row {
	struct wft_shape_key {
		uint8_t fields[WFT_SHAPE_SIZE];
		uint32_t value_mask;
	} key;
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

/* The body of a FACT chunk. */
void wft_add_facts(struct wf_buffer *content, const struct wf_trace *trace);

/* The id of everything in `event` but its time, its CPU and its values. */
uint32_t wft_find_shape(struct wft_definitions *definitions, const struct wf_event *event,
			uint32_t previous);

/* The same for an event without values, and quickly if it follows `previous` as it did before. */
static inline uint32_t wft_shape_id(struct wft_definitions *definitions,
				    const struct wf_event *event, uint32_t previous)
{
	const struct wft_shape_row *rows = definitions->shapes.items;
	uint32_t id = previous ? rows[previous - 1].successor : 0;

	if (id && !rows[id - 1].key.value_mask &&
	    memcmp(rows[id - 1].key.fields, (const char *)event + WFT_SHAPE_START,
		   WFT_SHAPE_SIZE) == 0)
		return id;
	return wft_find_shape(definitions, event, previous);
}

#endif
