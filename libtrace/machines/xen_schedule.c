#include <wakeflame/text.h>

#include "xen_schedule.h"

#define IDLE_DOMAIN 0x7fff
/* The TSC's rate is known only while dom0 was recorded, and is trusted for this long beyond. */
#define REACH WF_SECOND
#define LEAST_AGREEMENT 0.8
#define CLOCK_SLACK (200 * WF_US)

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

/* Less than 0 and far more than the end are possible, so it is no whole number. */
static double time_of(const struct wf_host_machine *host, uint64_t cycles)
{
	const struct wf_tsc_link *all = host->links.items;
	size_t last = host->links.count - 1;
	size_t next = WF_FIRST_WHERE(host->links.count, i, all[i].cycles > cycles);
	bool is_between = next && next <= last;
	const struct wf_tsc_link *from = is_between ? &all[next - 1] : all,
				 *to = is_between ? &all[next] : &all[last];

	return (double)from->time + (double)(int64_t)(cycles - from->cycles) *
					    (double)(to->time - from->time) /
					    (double)(to->cycles - from->cycles);
}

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

static bool ran_at(const struct wf_vcpu *vcpu, uint64_t time)
{
	const struct wf_stay *stays = vcpu->stays.items;
	size_t next = WF_FIRST_WHERE(vcpu->stays.count, i, stays[i].end + CLOCK_SLACK > time);

	return next < vcpu->stays.count && stays[next].start < time + CLOCK_SLACK;
}

/* The TSC starts afresh at each boot. But dom0 can switch threads only while Xen runs it. */
static bool agrees_with_dom0(struct wf_host_machine *host)
{
	uint64_t switches = 0, agreeing = 0;

	wf_vec_for_each(holders, &host->cpus) {
		struct wf_vcpu_key key = { 0, (int32_t)(holders - host->cpus.items) };
		const struct wf_vcpu *vcpu = wf_table_get(&host->vcpus.table, &key);

		for (uint32_t i = 0; vcpu && i + 1 < holders->marks.count; i++) {
			uint64_t time = wf_track_end_of(holders, i);

			if (time < host->vcpus.start || time > host->vcpus.end)
				continue;
			switches++;
			agreeing += ran_at(vcpu, time);
		}
	}
	return switches && (double)agreeing >= LEAST_AGREEMENT * (double)switches;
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
	wf_vec_for_each(change, &xentrace->changes) {
		double time = time_of(host, change->cycles);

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
	if (!agrees_with_dom0(host))
		return wf_fail(WF_ERR_NO_DATA,
			       "it does not match the host's recording, in which dom0 ran at other "
			       "times; they are of different boots or machines");
	if (xentrace->lost)
		wf_notes_add(&host->trace.warnings,
			     "xentrace lost %s records, so some steal has no holder; give it a "
			     "larger -S",
			     wf_count_text(xentrace->lost).text);
	host->has_xentrace = true;
	return NULL;
}
