#include "interrupt_table.h"

void wf_interrupt_table_walk(void (*visit)(void *context, const struct wf_interrupt_row *row),
			     void *context)
{
	WF_SCOPED(wf_drop_stream) FILE *table = fopen("/proc/interrupts", "re");
	WF_SCOPED(wf_drop_memory) char *line = NULL;
	size_t capacity = 0;

	while (table && getline(&line, &capacity, table) > 0) {
		struct wf_interrupt_row row = { .label = line + strspn(line, " ") };
		char *at = strchr(line, ':'), *end;

		if (!at)
			continue;
		*at++ = '\0';
		at[strcspn(at, "\n")] = '\0';
		for (;; at = end) {
			uint64_t count = strtoull(at, &end, 10);

			/* A chip's name may start with a digit. */
			if (end == at || (*end && *end != ' '))
				break;
			row.count += count;
		}
		row.description = at + strspn(at, " ");
		row.handler = strrchr(at, ' ') ? strrchr(at, ' ') + 1 : at;
		visit(context, &row);
	}
}
