#include <wakeflame/kernel.h>
#include <wakeflame/plugin.h>

struct channel {
	int32_t key;
	wf_name kind;
};

struct upcall {
	struct upcall_key {
		uint64_t stretch;
		int32_t irq, cpu, tid;
		wf_name name;
		wf_path path;
		uint32_t native; /* its stack shows that it was no upcall */
	} key;
	struct wf_slice slice;
};

struct vcpu {
	int32_t key;
	uint64_t last_steal;
};

struct xen_view {
	WF_TABLE(struct channel) channels; /* by irq */
	/* A channel bound during the recording is listed only after its first upcalls. */
	WF_TABLE(struct upcall) upcalls;
	WF_TABLE(struct vcpu) vcpus;
};

static void xen_handler(struct wf_host *host, void *state, const struct wf_handler *handler)
{
	struct xen_view *view = state;
	struct wf_slice slice;

	if (handler->kind != WF_HANDLER_LINE || !wf_host_shows_handler(host, handler, &slice))
		return;
	slice.path = wf_path_frame(host, 0, handler->name, WF_FRAME_INTERRUPT, WF_ACTIVITY_RUNNING);
	slice.path = wf_path_stacks(host, slice.path, 0, handler->stack, handler->beyond,
				    WF_ACTIVITY_RUNNING);

	struct upcall_key key = { 0,
				  handler->number,
				  handler->cpu,
				  slice.tid,
				  handler->name,
				  slice.path,
				  handler->stack && !handler->xen_upcall };

	for (struct wf_slice part; slice.weight;) {
		key.stretch = wf_host_cut(host, &slice, &part);

		struct upcall *upcall = wf_table_put(&view->upcalls, &key);

		if (!upcall)
			return;
		if (upcall->slice.path) {
			part.start = upcall->slice.start;
			part.weight += upcall->slice.weight;
		}
		upcall->slice = part;
	}
}

/* A steal event holds what was stolen since that vCPU's previous one. */
static void add_steal(struct wf_host *host, struct xen_view *view, const struct wf_event *event)
{
	struct vcpu *vcpu = wf_table_put(&view->vcpus, &event->other);
	struct wf_slice slice;

	if (!vcpu)
		return;

	uint64_t since = WF_MAX(vcpu->last_steal, wf_host_summary(host)->start);

	vcpu->last_steal = event->time;
	if (!wf_host_shows_time(host, event->other, since, event->time, event->value, &slice))
		return;
	slice.path =
		wf_path_frame(host, wf_path_note(host, 0, "[steal]", WF_ACTIVITY_RUNNABLE),
			      wf_trace_format_name(wf_host_trace(host), "vcpu%d", event->other),
			      WF_FRAME_NOTE, WF_ACTIVITY_RUNNABLE);
	wf_host_emit(host, &slice);
}

static void xen_event(struct wf_host *host, void *state, const struct wf_event *event)
{
	struct xen_view *view = state;

	if (event->type == WF_EVENT_STEAL) {
		add_steal(host, view, event);
	} else if (event->type == WF_EVENT_CHANNEL) {
		struct channel *channel = wf_table_put(&view->channels, &event->other);

		if (channel)
			channel->kind = event->other_name;
	}
}

/* Without the table, only the channels that Linux itself binds can be told by their names. */
static const char *kind_by_name(const char *name)
{
	static const char *const ipis[] = { "resched", "callfunc", "irqwork", "spinlock" };

	if (wf_kernel_is_timer(name) || wf_starts_with(name, "debug"))
		return "virq";
	for (size_t i = 0; i < WF_COUNT(ipis); i++)
		if (wf_starts_with(name, ipis[i]))
			return "ipi";
	if (strcmp(name, "blkif") == 0 || strcmp(name, "xenbus") == 0 ||
	    strcmp(name, "blkif-backend") == 0)
		return "event";
	return "[unknown kind]";
}

static struct wf_error *xen_end(struct wf_host *host, void *state)
{
	struct xen_view *view = state;
	struct wf_trace *trace = wf_host_trace(host);
	const char *hypervisor = wf_trace_fact(trace, "hypervisor");
	bool is_xen = hypervisor && strcmp(hypervisor, "xen") == 0;

	if (!is_xen && !wf_host_summary(host)->steal_ns)
		return wf_fail(
			WF_ERR_NO_DATA,
			"it shows no Xen upcalls and no steal time; record in a Xen guest with "
			"'wakeflame record', or with trace-cmd and '-e irq_handler_entry -R "
			"stacktrace -e irq_handler_exit'");
	wf_vec_for_each(upcall, &view->upcalls) {
		const struct channel *channel = wf_table_get(&view->channels, &upcall->key.irq);
		struct wf_slice slice = upcall->slice;

		if (!channel && (!is_xen || upcall->key.native || view->channels.count))
			continue;

		const char *kind = channel ? wf_trace_text(trace, channel->kind)
					   : kind_by_name(wf_trace_text(trace, upcall->key.name));

		slice.path = wf_path_join(host, wf_path_note(host, 0, kind, WF_ACTIVITY_RUNNING),
					  slice.path);
		wf_host_emit(host, &slice);
	}
	return NULL;
}

static void xen_destroy(void *state)
{
	struct xen_view *view = state;

	wf_table_free(&view->channels);
	wf_table_free(&view->upcalls);
	wf_table_free(&view->vcpus);
}

const struct wf_view wf_view_xen = {
	.name = "xen",
	.summary = "the time spent in Xen's upcalls, and the time stolen from each vCPU",
	.title = "Xen upcalls and steal",
	.unit = WF_UNIT_US,
	.needs = WF_NEEDS_HANDLERS,
	.state_size = sizeof(struct xen_view),
	.handler = xen_handler,
	.event = xen_event,
	.end = xen_end,
	.destroy = xen_destroy,
};
