#include "host_machine.h"

/* A backend's shorter waits for a CPU are just a part of a request's way. */
#define SHORTEST_DELAY (200 * WF_US)

static uint32_t user_of(struct wf_host_machine *host, const struct wf_thread *thread, wf_name name)
{
	struct wf_user *user =
		wf_table_put(&host->users, (&(struct wf_user_key){ thread->id, name }));

	if (user) {
		user->pid = thread->pid;
		user->is_idle = thread->idle;
	}
	return wf_table_id(&host->users, user);
}

static void take_span(void *context, const struct wf_span *span)
{
	struct wf_host_machine *host = context;
	struct wf_host_thread *thread = wf_vec_slot(&host->threads, span->thread->id);
	struct wf_track *holders;

	if (span->kind == WF_RUNNING && span->cpu >= 0 &&
	    (holders = wf_vec_slot(&host->cpus, (size_t)span->cpu)))
		wf_track_add(holders, span->start, span->end,
			     user_of(host, span->thread, span->name));
	if (span->kind == WF_RUNNABLE && thread &&
	    (thread->vcpu || span->end - span->start >= SHORTEST_DELAY) &&
	    (!thread->delays.count ||
	     thread->delays.items[thread->delays.count - 1].end <= span->start))
		wf_vec_push(&thread->delays,
			    (struct wf_delay){ span->start, span->end, span->cpu, span->throttle });
}

static void take_service(void *context, const struct wf_service *service)
{
	struct wf_host_machine *host = context;
	struct wf_host_disk *disk = wf_table_put(&host->disks, &service->device);
	const struct wf_deputy *deputy = &service->deputy;

	if (!disk)
		return;
	disk->label = service->disk->name;
	if (service->submitter)
		wf_track_add(&disk->users, service->start, service->end,
			     deputy->principal
				     ? user_of(host, deputy->principal, deputy->principal_name)
				     : user_of(host, service->submitter, service->name));
}

static void name_domain(struct wf_host_machine *host, int32_t id, int32_t pid, wf_name name)
{
	struct wf_domain_row *domain = wf_table_put(&host->domains, &id);
	struct wf_process_row *process = pid ? wf_table_put(&host->processes, &pid) : NULL;

	if (domain && name)
		domain->name = name;
	if (process)
		process->domain = id;
}

static void follow_vcpu(struct wf_host_machine *host, const struct wf_thread *current,
			const struct wf_event *event)
{
	struct wf_host_thread *thread = wf_vec_slot(&host->threads, current->id);

	if (thread && !thread->vcpu && event->type == WF_EVENT_GUEST_ENTRY) {
		struct wf_vcpu *vcpu = wf_table_put(
			&host->vcpus.table, (&(struct wf_vcpu_key){ current->pid, event->other }));

		thread->vcpu = wf_table_id(&host->vcpus.table, vcpu);
		name_domain(host, current->pid, current->pid, 0);
		/* What it did before its first entry is not known. */
		thread->entered = wf_timeline_summary(host->timeline)->start;
	}
	if (!thread || !thread->vcpu)
		return;
	if (event->type == WF_EVENT_GUEST_ENTRY) {
		thread->entered = thread->entered ?: event->time;
	} else if (thread->entered) {
		wf_vcpu_add_stay(&host->vcpus.table.items[thread->vcpu - 1], thread->entered,
				 event->time);
		thread->entered = 0;
	}
}

/* Any vCPU may have run while events were lost. */
static void assume_all_entered(struct wf_host_machine *host, uint64_t time)
{
	wf_vec_for_each(thread, &host->threads)
		thread->entered = thread->vcpu ? thread->entered ?: time : 0;
}

static void add_link(struct wf_host_machine *host, struct wf_tsc_link link)
{
	struct wf_tsc_link last = { 0 };

	if (host->links.count)
		last = host->links.items[host->links.count - 1];
	if (link.time > last.time && link.cycles > last.cycles)
		wf_vec_push(&host->links, link);
}

struct wf_error *wf_host_machine_take(void *context, const struct wf_event *event)
{
	struct wf_host_machine *host = context;

	if (!host->timeline) {
		host->requests.first_event = WF_EVENT_BLOCK_SUBMIT;
		host->timeline = wf_timeline_new(
			&host->trace,
			&(struct wf_observer){ take_span, .context = host, take_service });
		WF_TRY(wf_memory_check());
	}
	wf_timeline_event(host->timeline, event);

	struct wf_request *request = wf_request_log_follow(&host->requests, event);
	bool is_of_vcpu = event->type == WF_EVENT_GUEST_ENTRY || event->type == WF_EVENT_GUEST_EXIT;
	const struct wf_thread *current =
		request || is_of_vcpu ? wf_timeline_thread(host->timeline, event->tid) : NULL;

	if (current && request)
		request->user = user_of(host, current, current->name);
	else if (current)
		follow_vcpu(host, current, event);
	else if (event->type == WF_EVENT_GAP_START)
		assume_all_entered(host, event->time);
	else if (event->type == WF_EVENT_DOMAIN)
		name_domain(host, event->other ?: event->tid, event->tid, event->other_name);
	else if (event->type == WF_EVENT_TSC)
		add_link(host, (struct wf_tsc_link){ event->more[0], event->value });
	return NULL;
}

bool wf_host_machine_is_dom0(const struct wf_host_machine *host)
{
	const char *kind = wf_trace_fact(&host->trace, "xen_guest");

	return kind && wf_ends_with(kind, "dom0");
}

/* Xen's disk backend calls its threads "7.xvda-0", and before Linux 4.5 "blkback.7.xvda". */
static int32_t domain_in_name(const char *name)
{
	char *end;

	name += wf_starts_with(name, "blkback.") ? strlen("blkback.") : 0;

	long domain = strtol(name, &end, 10);

	return domain > 0 && domain <= INT16_MAX && *end == '.' &&
			       (wf_starts_with(end, ".xvd") || wf_starts_with(end, ".hd") ||
				wf_starts_with(end, ".sd"))
		       ? (int32_t)domain
		       : 0;
}

static void finish_vcpu(struct wf_host_machine *host, struct wf_host_thread *thread)
{
	struct wf_vcpu *vcpu = &host->vcpus.table.items[thread->vcpu - 1];

	if (thread->entered)
		wf_vcpu_add_stay(vcpu, thread->entered, host->summary.end);
	wf_vec_free(&vcpu->delays);
	vcpu->delays = thread->delays;
	thread->delays = (struct wf_delays){ 0 };
	host->vcpus.start = host->summary.start;
	host->vcpus.end = host->summary.end;
}

struct wf_error *wf_host_machine_finish(struct wf_host_machine *host)
{
	if (host->timeline) {
		wf_timeline_finish(host->timeline);
		host->summary = *wf_timeline_summary(host->timeline);
		host->summary.target = NULL;
	}
	wf_timeline_free(host->timeline);
	host->timeline = NULL;
	wf_request_log_finish(&host->requests);
	wf_vec_for_each(thread, &host->threads)
		if (thread->vcpu)
			finish_vcpu(host, thread);
	wf_vec_for_each(user, &host->users) {
		const struct wf_process_row *process = wf_table_get(&host->processes, &user->pid);

		user->domain =
			process ? process->domain
				: domain_in_name(wf_trace_text(&host->trace, user->key.name));
		if (user->domain)
			name_domain(host, user->domain, 0, 0);
	}
	if (!host->summary.has_scheduler || host->summary.target_only)
		return wf_fail(WF_ERR_NO_DATA, "it lacks %s; record the whole host, without %s",
			       host->summary.target_only ? "all threads but its target"
							 : "scheduler events",
			       host->summary.target_only ? "--only" : "leaving out sched");
	return wf_memory_check();
}

uint64_t wf_unsteady_time(const struct wf_host_machine *host, uint64_t from, uint64_t to)
{
	const struct wf_stay *all = host->unsteady.items;
	uint64_t sum = 0;

	for (size_t next = WF_FIRST_WHERE(host->unsteady.count, i, all[i].end > from);
	     next < host->unsteady.count && all[next].start < to; next++)
		sum += WF_MIN(all[next].end, to) - WF_MAX(all[next].start, from);
	return sum;
}

const char *wf_domain_name(struct wf_host_machine *host, int32_t id)
{
	const struct wf_domain_row *domain = wf_table_get(&host->domains, &id);

	return wf_trace_text(&host->trace, domain && domain->name
						   ? domain->name
						   : wf_trace_format_name(&host->trace, "%d", id));
}

void wf_host_machine_free(struct wf_host_machine *host)
{
	wf_timeline_free(host->timeline);
	wf_vec_for_each(track, &host->cpus)
		wf_track_free(track);
	wf_vec_for_each(track, &host->physical_cpus)
		wf_track_free(track);
	wf_vec_for_each(disk, &host->disks)
		wf_track_free(&disk->users);
	wf_vec_for_each(thread, &host->threads)
		wf_vec_free(&thread->delays);
	wf_vec_free(&host->cpus);
	wf_vec_free(&host->physical_cpus);
	wf_table_free(&host->disks);
	wf_vec_free(&host->threads);
	wf_table_free(&host->users);
	wf_table_free(&host->domains);
	wf_table_free(&host->processes);
	wf_vec_free(&host->links);
	wf_vec_free(&host->unsteady);
	wf_request_log_free(&host->requests);
	wf_vcpus_free(&host->vcpus);
	wf_trace_free(&host->trace);
}
