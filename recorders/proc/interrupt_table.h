/* Reads /proc/interrupts. */
#ifndef WF_INTERRUPT_TABLE_H
#define WF_INTERRUPT_TABLE_H

#include <wakeflame/base.h>

struct wf_interrupt_row {
	const char *label;	 /* a number, or a name such as LOC */
	uint64_t count;		 /* on all CPUs */
	const char *description; /* chip, kind and handlers */
	const char *handler;	 /* the description's last word */
};

void wf_interrupt_table_walk(void (*visit)(void *context, const struct wf_interrupt_row *row),
			     void *context);
/* False unless the line is a row. The row points into the line. */
bool wf_parse_interrupt_row(char *line, struct wf_interrupt_row *row);

#endif
