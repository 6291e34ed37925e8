/* In dom0 or on a KVM host: what it takes to join a guest's recording to this one. */
#include "recorder.h"
#include "recorders/proc/domains.h"
#include "recorders/proc/procfs.h"

/* Finding the domains reads every process's name, and they seldom change. */
#define POLLS_BETWEEN_LISTINGS 20
#define TSC_TRIALS 4

struct host {
	struct wf_trace *trace; /* NULL if this is no host */
	const struct wf_clock *clock;
	bool is_dom0, lacks_xenstore;
	struct wf_annotations *found; /* during a poll */
	struct wf_pool listed;
	unsigned int polls;
};

static const struct wf_tracepoint remap = { "block", "block_bio_remap", .is_optional = true },
				  guest_entry = { "kvm", "kvm_entry", .is_optional = true },
				  guest_exit = { "kvm", "kvm_exit", .is_optional = true };

static bool has_kvm(const struct wf_tracer *tracer)
{
	return wf_tracer_has_event(tracer, guest_entry.system, guest_entry.event);
}

static struct wf_error *arm(const struct wf_recorder_setup *setup, void *state,
			    struct wf_tracepoints *wanted)
{
	struct host *host = state;

	host->is_dom0 = wf_machine_is_dom0();
	if (!setup->has_sched || setup->options->only ||
	    (!host->is_dom0 && !has_kvm(setup->tracer)))
		return NULL;
	host->trace = setup->trace;
	host->clock = setup->clock;
	/* A guest's sectors are those of a partition or a volume, and the disk has others. */
	if (wf_tracer_has_event(setup->tracer, remap.system, remap.event))
		wf_vec_push(wanted, remap);
	if (has_kvm(setup->tracer)) {
		wf_vec_push(wanted, guest_entry);
		wf_vec_push(wanted, guest_exit);
	}
	return NULL;
}

static void list_domain(void *context, const struct wf_domain *domain)
{
	struct host *host = context;
	size_t known = host->listed.blobs.count;
	char key[sizeof(domain->name) + 32];

	snprintf(key, sizeof(key), "%d %d %s", domain->id, domain->pid, domain->name);
	if (wf_pool_intern(&host->listed, key, strlen(key)) > known)
		wf_vec_push(host->found, (struct wf_event){ .type = WF_EVENT_DOMAIN,
							    .tid = domain->pid,
							    .other = domain->id,
							    .other_name = wf_trace_name(
								    host->trace, domain->name) });
}

#if defined(__x86_64__) || defined(__i386__)
/* xentrace's clock is the TSC. Of a few readings, the quickest was least disturbed. */
static void link_clock(const struct host *host)
{
	struct wf_event link = { .type = WF_EVENT_TSC };
	uint64_t least = UINT64_MAX;

	for (int trial = 0; trial < TSC_TRIALS; trial++) {
		uint64_t before = wf_clock_now(host->clock), cycles = __builtin_ia32_rdtsc(),
			 took = wf_clock_now(host->clock) - before;

		if (took >= least)
			continue;
		least = took;
		link.value = cycles;
		link.more[0] = before + took / 2;
	}
	wf_vec_push(host->found, link);
}
#else
static void link_clock(const struct host *host)
{
}
#endif

static void poll(void *state, bool is_last, struct wf_annotations *found)
{
	struct host *host = state;

	if (!host->trace)
		return;
	host->found = found;
	if (host->is_dom0)
		link_clock(host);
	if (host->polls++ % POLLS_BETWEEN_LISTINGS && !is_last)
		return;
	if (host->is_dom0 && !host->lacks_xenstore)
		host->lacks_xenstore = !wf_xen_domains_walk(list_domain, host);
	if (wf_proc_has_kernel_ids())
		wf_qemu_domains_walk(list_domain, host);
}

static void count_domain(void *count, const struct wf_domain *domain)
{
	++*(unsigned int *)count;
}

static void diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup)
{
	unsigned int domains = 0;

	if (wf_machine_is_dom0() && wf_xen_domains_walk(count_domain, &domains)) {
		wf_report(checkup, "host", true, "dom0, with %u other domains", domains);
	} else if (wf_machine_is_dom0()) {
		wf_report(checkup, "host", true,
			  "dom0; domains go by their numbers, since xenstored does not answer");
	} else if (has_kvm(setup->tracer)) {
		wf_qemu_domains_walk(count_domain, &domains);
		wf_report(checkup, "host", true, "KVM, with %u named guests", domains);
	} else {
		wf_report(checkup, "host", true, "not needed; this is no dom0, and has no KVM");
	}
}

static void destroy(void *state)
{
	wf_pool_free(&((struct host *)state)->listed);
}

const struct wf_recorder wf_recorder_host = {
	.name = "host",
	.state_size = sizeof(struct host),
	.arm = arm,
	.poll = poll,
	.diagnose = diagnose,
	.destroy = destroy,
};
