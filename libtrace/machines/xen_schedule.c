#include <wakeflame/text.h>

#include "dom0_clock.h"
#include "xen_schedule.h"

#define IDLE_DOMAIN 0x7fff
/* The TSC's rate is known only while dom0 was recorded, and is trusted for this long beyond. */
#define REACH WF_SECOND

struct vcpu_state {
	uint64_t since;
	uint8_t state;
	bool is_known;
};

struct cpu_state {
	uint64_t since;
	uint32_t holder;
};

struct schedule {
	struct wf_host_machine *host;
	WF_VEC(struct vcpu_state) vcpus; /* by id */
	WF_VEC(struct cpu_state) cpus;
};

static void end_tenure(struct schedule *schedule, uint16_t number, uint64_t time, uint32_t next)
{
	struct cpu_state *cpu = wf_vec_slot(&schedule->cpus, number);
	struct wf_track *track = wf_vec_slot(&schedule->host->physical_cpus, number);

	if (!cpu || !track)
		return;
	if (cpu->holder)
		wf_track_add(track, cpu->since, time, cpu->holder);
	*cpu = (struct cpu_state){ time, next };
}

/* `change` says which state the vCPU was in. If that is news, records are missing. */
static void end_state(struct schedule *schedule, struct wf_vcpu *vcpu, struct vcpu_state *last,
		      const struct wf_xen_change *change, uint64_t time)
{
	uint64_t since = last->is_known ? last->since : schedule->host->vcpus.start;
	bool is_sure = !last->is_known || last->state == change->from;

	if (!is_sure || change->from == WF_XEN_RUNNING)
		wf_vcpu_add_stay(vcpu, since, time);
	else if (change->from != WF_XEN_BLOCKED && vcpu->key.domain)
		wf_vec_push(&vcpu->delays,
			    (struct wf_delay){ since, time,
					       .cpu = change->to == WF_XEN_RUNNING ? change->cpu
										   : WF_NO_CPU });
	*last = (struct vcpu_state){ time, .state = change->to, true };
}

static void apply(struct schedule *schedule, const struct wf_xen_change *change, uint64_t time)
{
	struct wf_host_machine *host = schedule->host;
	uint32_t holder = change->to == WF_XEN_LOST ? 0 : WF_XEN_IDLE;

	if (change->to != WF_XEN_LOST && change->domain != IDLE_DOMAIN) {
		struct wf_vcpu_key key = { change->domain, change->vcpu };
		struct wf_vcpu *vcpu = wf_table_put(&host->vcpus.table, &key);
		struct vcpu_state *last = wf_vec_slot(
			&schedule->vcpus, holder = wf_table_id(&host->vcpus.table, vcpu));

		if (vcpu && last)
			end_state(schedule, vcpu, last, change, time);
		if (key.domain)
			wf_table_put(&host->domains, &key.domain);
	}
	if (change->to == WF_XEN_RUNNING || change->to == WF_XEN_LOST)
		end_tenure(schedule, change->cpu, time, holder);
}

static void end_all(struct schedule *schedule)
{
	struct wf_vcpus *vcpus = &schedule->host->vcpus;

	for (size_t id = 1; id < schedule->vcpus.count; id++) {
		struct vcpu_state *last = &schedule->vcpus.items[id];

		end_state(schedule, &vcpus->table.items[id - 1], last,
			  &(struct wf_xen_change){ .from = last->state, WF_XEN_BLOCKED },
			  vcpus->end);
	}
	for (size_t cpu = 0; cpu < schedule->cpus.count; cpu++)
		end_tenure(schedule, (uint16_t)cpu, vcpus->end, 0);
	wf_vec_free(&schedule->vcpus);
	wf_vec_free(&schedule->cpus);
}

struct wf_error *wf_add_xen_schedule(struct wf_host_machine *host,
				     const struct wf_xentrace *xentrace)
{
	struct schedule schedule = { host, .vcpus.count = 0 };
	double from = (double)(host->summary.start - WF_MIN(host->summary.start, REACH)),
	       to = (double)WF_MIN(host->summary.end, INT64_MAX) + (double)REACH;

	if (host->links.count < 2 || host->vcpus.table.count)
		return wf_fail(
			WF_ERR_NO_DATA,
			"the host's recording has no link to the TSC, which is xentrace's clock; "
			"it must be of dom0 on x86, made with the 'host' recorder");
	wf_drop_stray_links(host);
	wf_vec_for_each(change, &xentrace->changes) {
		double time = wf_time_of_cycles(host, change->cycles);

		if (time <= from || time >= to)
			continue;
		host->vcpus.end = WF_MAX(host->vcpus.end, (uint64_t)time);
		host->vcpus.start = host->vcpus.start ?: host->vcpus.end;
		apply(&schedule, change, host->vcpus.end);
	}
	end_all(&schedule);
	WF_TRY(wf_memory_check());
	if (host->vcpus.end <= host->summary.start || host->vcpus.start >= host->summary.end)
		return wf_fail(WF_ERR_NO_DATA, "it does not overlap the host's recording in time");
	/* The TSC starts afresh at each boot. */
	if (!wf_compare_dom0_with_xen(host))
		return wf_fail(WF_ERR_NO_DATA,
			       "it does not match the host's recording, in which dom0 ran at other "
			       "times; they are of different boots or machines, or Xen's clock was "
			       "never steady");
	if (xentrace->lost)
		wf_notes_add(&host->trace.warnings,
			     "xentrace lost %s records, so some steal has no holder; give it a "
			     "larger -S",
			     wf_count_text(xentrace->lost).text);
	host->has_xentrace = true;
	return NULL;
}
