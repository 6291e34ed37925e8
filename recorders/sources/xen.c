/* Under Xen: the guest's type, its event channels, and the handlers that upcalls run. */
#include "recorder.h"
#include "recorders/proc/interrupt_table.h"
#include "recorders/proc/procfs.h"

/* The table is long on a large machine, and it seldom changes. */
#define POLLS_BETWEEN_LISTINGS 10

struct xen {
	struct wf_trace *trace;	      /* NULL outside Xen */
	struct wf_annotations *found; /* during a poll */
	struct wf_pool listed;
	unsigned int polls;
};

static bool is_xen(void)
{
	return strcmp(wf_machine_hypervisor(), "xen") == 0;
}

static void guest_type(char *text, size_t size)
{
	char type[16];

	if (!wf_read_text(type, sizeof(type), "/sys/hypervisor/guest_type"))
		strcpy(type, "unknown");
	snprintf(text, size, "%s%s", type, wf_machine_is_dom0() ? " dom0" : "");
}

/* A row reads, say, "xen-percpu -virq timer0" or "xen-pirq -msi-x eth0". */
static const char *channel_kind(const char *description)
{
	static const char *const kinds[] = { "-pirq", "-virq", "-ipi", "-event" };

	if (!wf_starts_with(description, "xen-"))
		return NULL;
	for (size_t i = 0; i < WF_COUNT(kinds); i++)
		if (strstr(description, kinds[i]))
			return kinds[i] + 1;
	return "event";
}

static void list_channel(void *context, const struct wf_interrupt_row *row)
{
	struct xen *xen = context;
	struct wf_trace *trace = xen->trace;
	const char *kind = channel_kind(row->description);
	size_t known = xen->listed.blobs.count;
	char key[128];

	if (!kind)
		return;
	snprintf(key, sizeof(key), "%s %s %s", row->label, kind, row->handler);
	if (wf_pool_intern(&xen->listed, key, strlen(key)) > known)
		wf_vec_push(xen->found,
			    (struct wf_event){ .type = WF_EVENT_CHANNEL,
					       .other = (int32_t)strtol(row->label, NULL, 10),
					       .name = wf_trace_name(trace, row->handler),
					       .other_name = wf_trace_name(trace, kind) });
}

static struct wf_error *arm(const struct wf_recorder_setup *setup, void *state,
			    struct wf_tracepoints *wanted)
{
	char type[32];

	if (!is_xen())
		return NULL;
	((struct xen *)state)->trace = setup->trace;
	guest_type(type, sizeof(type));
	wf_trace_set_fact(setup->trace, "xen_guest", type);
	/* The upcall has no tracepoint, but it is in the stack of each channel's handler. */
	wf_want_handler(setup->tracer, "irq", "irq_handler", wanted);
	return NULL;
}

static void poll(void *state, bool is_last, struct wf_annotations *found)
{
	struct xen *xen = state;

	xen->found = found;
	if (xen->trace && (xen->polls++ % POLLS_BETWEEN_LISTINGS == 0 || is_last))
		wf_interrupt_table_walk(list_channel, xen);
}

static void count_channel(void *count, const struct wf_interrupt_row *row)
{
	*(unsigned int *)count += channel_kind(row->description) != NULL;
}

static void diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup)
{
	unsigned int channels = 0;
	char type[32];

	if (!is_xen()) {
		wf_report(checkup, "xen", true, "not needed; the hypervisor is: %s",
			  wf_machine_hypervisor());
		return;
	}
	guest_type(type, sizeof(type));
	wf_interrupt_table_walk(count_channel, &channels);
	if (channels)
		wf_report(checkup, "xen", true, "%s guest with %u event channels", type, channels);
	else
		wf_report(checkup, "xen", false,
			  "this Xen guest has no event channels; needs CONFIG_XEN");
}

static void destroy(void *state)
{
	wf_pool_free(&((struct xen *)state)->listed);
}

const struct wf_recorder wf_recorder_xen = {
	.name = "xen",
	.state_size = sizeof(struct xen),
	.arm = arm,
	.poll = poll,
	.diagnose = diagnose,
	.destroy = destroy,
};
