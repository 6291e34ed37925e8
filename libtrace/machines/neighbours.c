#include "neighbours.h"

wf_name wf_domain_label(struct wf_neighbours *neighbours, int32_t domain)
{
	return wf_trace_format_name(&neighbours->host->trace, "[domain %s]",
				    wf_domain_name(neighbours->host, domain));
}

wf_name wf_user_label(struct wf_neighbours *neighbours, uint32_t id)
{
	wf_name *label = wf_vec_slot(&neighbours->of_users, id);
	const struct wf_user *user = id ? wf_user_at(neighbours->host, id) : NULL;

	if (!label || *label)
		return label ? *label : 0;
	if (!user || user->is_idle)
		return *label = wf_trace_name(&neighbours->host->trace,
					      user ? "[idle]" : "[unknown]");
	return *label = user->domain ? wf_domain_label(neighbours, user->domain) : user->key.name;
}

static struct wf_stretch next_tenure(struct wf_track *tracks, size_t count, struct wf_delay delay,
				     uint64_t from)
{
	struct wf_stretch tenure = delay.cpu >= 0 && (size_t)delay.cpu < count
					   ? wf_track_find(&tracks[delay.cpu], from)
					   : (struct wf_stretch){ .end = delay.end };

	return (struct wf_stretch){ from, WF_MIN(tenure.end, delay.end), .value = tenure.value };
}

void wf_blame_thread_delay(struct wf_neighbours *neighbours, struct wf_delay delay,
			   const struct wf_holder_sink *sink)
{
	struct wf_host_machine *host = neighbours->host;

	for (struct wf_stretch tenure = { .end = delay.start }; tenure.end < delay.end;) {
		tenure = next_tenure(host->cpus.items, host->cpus.count, delay, tenure.end);
		sink->take(sink->context, tenure.start, tenure.end,
			   delay.throttle ?: wf_user_label(neighbours, tenure.value));
	}
}

/* Xen gave it the CPU, so it was not idle even if none of its threads ran. */
static void blame_dom0(struct wf_neighbours *neighbours, struct wf_delay delay,
		       const struct wf_holder_sink *sink)
{
	struct wf_host_machine *host = neighbours->host;

	for (struct wf_stretch tenure = { .end = delay.start }; tenure.end < delay.end;) {
		tenure = next_tenure(host->cpus.items, host->cpus.count, delay, tenure.end);
		sink->take(sink->context, tenure.start, tenure.end,
			   tenure.value && !wf_user_at(host, tenure.value)->is_idle
				   ? wf_user_label(neighbours, tenure.value)
				   : wf_trace_name(&host->trace, "[domain 0]"));
	}
}

void wf_blame_vcpu_delay(struct wf_neighbours *neighbours, struct wf_delay delay,
			 const struct wf_holder_sink *sink)
{
	struct wf_host_machine *host = neighbours->host;

	if (!host->has_xentrace) {
		wf_blame_thread_delay(neighbours, delay, sink);
		return;
	}
	for (struct wf_stretch tenure = { .end = delay.start }; tenure.end < delay.end;) {
		tenure = next_tenure(host->physical_cpus.items, host->physical_cpus.count, delay,
				     tenure.end);

		const struct wf_vcpu_key *vcpu =
			tenure.value && tenure.value != WF_XEN_IDLE
				? &host->vcpus.table.items[tenure.value - 1].key
				: NULL;

		if (vcpu && !vcpu->domain)
			blame_dom0(
				neighbours,
				(struct wf_delay){ tenure.start, tenure.end, .cpu = vcpu->number },
				sink);
		else
			sink->take(sink->context, tenure.start, tenure.end,
				   vcpu		  ? wf_domain_label(neighbours, vcpu->domain)
				   : tenure.value ? wf_trace_name(&host->trace, "[idle]")
						  : wf_user_label(neighbours, 0));
	}
}

void wf_blame_delays(struct wf_neighbours *neighbours, const struct wf_delays *delays,
		     uint64_t from, uint64_t to, __typeof__(wf_blame_vcpu_delay) *blame,
		     const struct wf_holder_sink *sink)
{
	for (size_t next = WF_FIRST_WHERE(delays->count, i, delays->items[i].end > from);
	     next < delays->count && delays->items[next].start < to; next++) {
		struct wf_delay delay = delays->items[next];

		delay.start = WF_MAX(delay.start, from);
		delay.end = WF_MIN(delay.end, to);
		blame(neighbours, delay, sink);
	}
}
