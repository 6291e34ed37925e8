/* The writer's tables: gives each string, location, stack and shape an id in the file, once. */
#ifndef WF_WFT_DEFINITIONS_H
#define WF_WFT_DEFINITIONS_H

#include "format.h"

struct wft_shape_row {
	struct wf_event key;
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

void wft_define_shape(struct wft_definitions *definitions, const struct wf_event *shape);
size_t wft_definitions_memory(const struct wft_definitions *definitions);
/* Leaves the tables empty and ready for use. */
void wft_definitions_clear(struct wft_definitions *definitions);

/* The id of everything in `event` but its time and CPU. */
static inline uint32_t wft_shape_id(struct wft_definitions *definitions,
				    const struct wf_event *event)
{
	struct wf_event shape = *event;

	shape.time = 0;
	shape.cpu = 0;

	struct wft_shape_row *row = wf_table_put(&definitions->shapes, &shape);
	uint32_t id = wf_table_id(&definitions->shapes, row);

	if (id > definitions->defined[WFT_SHAPES])
		wft_define_shape(definitions, &shape);
	return id;
}

#endif
