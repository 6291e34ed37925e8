/* What each of the kernel's tracepoints means, for its binary records and its text alike. */
#ifndef WF_TRACEPOINTS_H
#define WF_TRACEPOINTS_H

#include <wakeflame/trace.h>

#define WF_MAX_FIELDS 5

/* The recorder's own event, a kprobe. Its name starts with the recorder's number. */
#define WF_KPROBE_SYSTEM "wakeflame"
#define WF_STEAL_PROBE_SUFFIX "_steal_clock"

/* The values of a record's fields, in the order of its decoder's list. A missing one is 0. */
struct wf_fields {
	struct wf_trace *trace;
	const char *tracepoint;
	uint64_t values[WF_MAX_FIELDS]; /* of a text field, its wf_name */
};

struct wf_decoder {
	const char *system, *name; /* a name that starts with '_' is a suffix */
	uint8_t type, detail;
	/* Sets all but the event's `type`, `detail` and `other`; or NULL. */
	void (*decode)(const struct wf_fields *fields, struct wf_event *event);
	/*
	 * The first is the event's `other`, or NULL. A '?' in front marks one that may be missing,
	 * and a '$' after that one that is text. '&' marks a kernel function and '@' a socket's
	 * address, whose values are names too.
	 */
	const char *fields[WF_MAX_FIELDS];
	/*
	 * How the kernel prints them, in the same order: %d is a number, %x a hexadecimal one, %D a
	 * device, %w a word, %f a function, %a an address before its port, and %s the rest. %_
	 * skips up to the text that follows it, and %0 passes over a field that is not printed.
	 * NULL if the text has dialects, and so a parser.
	 */
	const char *printed;
};

/* From a record's common_flags. */
static inline uint8_t wf_context_of_flags(uint8_t flags)
{
	const uint8_t hardirq = 0x08, softirq = 0x10, nmi = 0x40;

	if (flags & nmi)
		return WF_CONTEXT_NMI;
	if (flags & hardirq)
		return WF_CONTEXT_HARDIRQ;
	return flags & softirq ? WF_CONTEXT_SOFTIRQ : WF_CONTEXT_TASK;
}

/* NULL for a tracepoint that means nothing to us. Text does not give the `system`; pass NULL. */
const struct wf_decoder *wf_decoder_of(const char *system, const char *name);
/* Either name may lack its "SYSTEM:". */
bool wf_is_same_tracepoint(const char *one, const char *other);
void wf_decode(const struct wf_decoder *decoder, const struct wf_fields *fields,
	       struct wf_event *event);

#endif
