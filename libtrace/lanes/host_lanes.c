/* Who had each of the host's CPUs and disks, moved onto the guest's clock. */
#include "lanes.h"

/* Gives a name of the host's trace, or 0 for nobody. */
typedef wf_name (*holder_namer)(struct wf_pair *pair, uint32_t value);

static wf_name name_user(struct wf_pair *pair, uint32_t user)
{
	return wf_user_at(pair->neighbours.host, user)->is_idle
		       ? 0
		       : wf_user_label(&pair->neighbours, user);
}

static wf_name name_vcpu(struct wf_pair *pair, uint32_t vcpu)
{
	return vcpu == WF_XEN_IDLE
		       ? 0
		       : wf_domain_label(
				 &pair->neighbours,
				 pair->neighbours.host->vcpus.table.items[vcpu - 1].key.domain);
}

static uint64_t on_guests_clock(const struct wf_pair *pair, uint64_t time)
{
	int64_t roughly = (int64_t)time - wf_offset_at(&pair->alignment, 0);

	return (uint64_t)WF_MAX((int64_t)time - wf_offset_at(&pair->alignment, roughly), 0);
}

static uint32_t state_of_holder(struct wf_store *store, wf_name holder)
{
	wf_path path =
		wf_paths_frame(store->paths, 0, holder, WF_FRAME_THREAD, WF_ACTIVITY_RUNNING);

	return wf_store_intern_state(store, &(struct wf_state){ path, .kind = WF_RUNNING });
}

static void add_lane(struct wf_lanes *lanes, struct wf_pair *pair, wf_name name,
		     struct wf_track *holders, holder_namer name_holder)
{
	struct wf_host_lane lane = { .name = name };

	for (struct wf_stretch stretch = { 0 }; stretch.end < wf_track_end(holders);) {
		stretch = wf_track_find(holders, stretch.end);

		wf_name holder = stretch.value ? name_holder(pair, stretch.value) : 0;

		if (holder)
			wf_track_add(&lane.states,
				     WF_MAX(on_guests_clock(pair, stretch.start),
					    wf_track_end(&lane.states)),
				     on_guests_clock(pair, stretch.end),
				     state_of_holder(lanes->store, wf_pair_name(pair, holder)));
	}
	if (!wf_vec_push(&lanes->of_host, lane))
		wf_track_free(&lane.states);
}

void wf_lanes_add_host(struct wf_lanes *lanes, struct wf_pair *pair)
{
	struct wf_host_machine *host = pair->neighbours.host;
	const char *whose = wf_host_machine_is_dom0(host) ? "dom0" : "host";

	for (size_t cpu = 0; cpu < host->physical_cpus.count; cpu++)
		add_lane(lanes, pair, wf_trace_format_name(pair->trace, "Xen cpu%zu", cpu),
			 &host->physical_cpus.items[cpu], name_vcpu);
	for (size_t cpu = 0; cpu < host->cpus.count; cpu++)
		add_lane(lanes, pair, wf_trace_format_name(pair->trace, "%s cpu%zu", whose, cpu),
			 &host->cpus.items[cpu], name_user);
	wf_vec_for_each(disk, &host->disks)
		add_lane(lanes, pair,
			 wf_trace_format_name(pair->trace, "%s %s", whose,
					      wf_trace_text(&host->trace, disk->label)),
			 &disk->users, name_user);
}
