#include "interrupt_table.h"

bool wf_parse_interrupt_row(char *line, struct wf_interrupt_row *row)
{
	char *at = strchr(line, ':'), *end;

	if (!at)
		return false;
	*row = (struct wf_interrupt_row){ .label = line + strspn(line, " ") };
	*at++ = '\0';
	at[strcspn(at, "\n")] = '\0';
	for (;; at = end) {
		uint64_t count = strtoull(at, &end, 10);

		/* A chip's name may start with a digit. */
		if (end == at || (*end && *end != ' '))
			break;
		row->count += count;
	}
	row->description = at + strspn(at, " ");
	row->handler = strrchr(at, ' ') ? strrchr(at, ' ') + 1 : at;
	return true;
}

void wf_interrupt_table_walk(void (*visit)(void *context, const struct wf_interrupt_row *row),
			     void *context)
{
	WF_SCOPED(wf_drop_stream) FILE *table = fopen("/proc/interrupts", "re");
	WF_SCOPED(wf_drop_memory) char *line = NULL;
	struct wf_interrupt_row row;
	size_t capacity = 0;

	while (table && getline(&line, &capacity, table) > 0)
		if (wf_parse_interrupt_row(line, &row))
			visit(context, &row);
}
