/*
 * Time that a hypervisor kept each vCPU from running. /proc/stat has its sum. Where a kprobe can
 * watch the kernel read the hypervisor's count, each tick has it too.
 */
#include <inttypes.h>

#include "recorder.h"
#include "recorders/proc/procfs.h"
#include "recorders/tracefs/kprobe.h"

#define STEAL_COLUMN 8

struct vcpu {
	uint64_t stolen;
	bool seen;
};

struct steal {
	WF_VEC(struct vcpu) vcpus;
};

/* Reads the next "cpuN" line. */
static bool next_cpu(FILE *stat, unsigned long *cpu, uint64_t *stolen)
{
	char line[512], *at;

	while (stat && fgets(line, sizeof(line), stat) && wf_starts_with(line, "cpu")) {
		if (line[strlen("cpu")] == ' ')
			continue;
		*cpu = strtoul(line + strlen("cpu"), &at, 10);
		for (int column = 0; column < STEAL_COLUMN; column++)
			*stolen = strtoull(at, &at, 10);
		*stolen = wf_scale(*stolen, WF_SECOND, sysconf(_SC_CLK_TCK));
		return *cpu < WF_MAX_CPUS;
	}
	return false;
}

static void poll(void *state, bool is_last, struct wf_annotations *found)
{
	WF_SCOPED(wf_drop_stream) FILE *stat = fopen("/proc/stat", "re");
	struct steal *steal = state;
	unsigned long cpu;
	uint64_t stolen;

	while (next_cpu(stat, &cpu, &stolen)) {
		struct vcpu *vcpu = wf_vec_slot(&steal->vcpus, cpu);

		if (!vcpu)
			return;
		/* On a machine that has never had any, a zero says nothing. */
		if (found && vcpu->seen && stolen)
			wf_vec_push(found,
				    (struct wf_event){ .type = WF_EVENT_STEAL,
						       .other = (int32_t)cpu,
						       .value = stolen -
								WF_MIN(stolen, vcpu->stolen) });
		*vcpu = (struct vcpu){ stolen, true };
	}
}

/* The first reading gives no event. */
static void start(void *state)
{
	poll(state, false, NULL);
}

static bool has_had_any(void)
{
	WF_SCOPED(wf_drop_stream) FILE *stat = fopen("/proc/stat", "re");
	uint64_t stolen = 0;
	unsigned long cpu;

	while (!stolen && next_cpu(stat, &cpu, &stolen))
		continue;
	return stolen;
}

/* NULL if no kprobe can watch it. On 32 bits a kprobe would get only half of its result. */
static const char *clock_function(const struct wf_kallsyms *kallsyms)
{
	const char *hypervisor = wf_machine_hypervisor();
	const char *const functions[] = { strcmp(hypervisor, "xen") == 0      ? "xen_steal_clock"
					  : strcmp(hypervisor, "vmware") == 0 ? "vmware_steal_clock"
									      : "kvm_steal_clock",
					  "para_steal_clock" };

	for (size_t i = 0; i < WF_COUNT(functions); i++)
		if (sizeof(long) == sizeof(uint64_t) && wf_kallsyms_find(kallsyms, functions[i]))
			return wf_kprobes_exist() ? functions[i] : NULL;
	return NULL;
}

/* With CONFIG_PARAVIRT_TIME_ACCOUNTING the scheduler reads it all the time, for other CPUs too. */
static void leave_out_scheduler(const struct wf_kallsyms *kallsyms, struct wf_tracepoint *probe)
{
	uint64_t start = wf_kallsyms_find(kallsyms, "update_rq_clock_task")
				 ?: wf_kallsyms_find(kallsyms, "update_rq_clock.part.0")
				 ?: wf_kallsyms_find(kallsyms, "update_rq_clock");
	size_t next = WF_FIRST_WHERE(kallsyms->symbols.count, i,
				     kallsyms->symbols.items[i].address > start);

	if (start && next < kallsyms->symbols.count)
		snprintf(probe->filter, sizeof(probe->filter),
			 "__probe_ret_ip < 0x%" PRIx64 " || __probe_ret_ip > 0x%" PRIx64, start,
			 kallsyms->symbols.items[next].address);
}

static struct wf_error *arm(const struct wf_recorder_setup *setup, void *state,
			    struct wf_tracepoints *wanted)
{
	/*
	 * A kprobe is the whole machine's, and --only would miss the readings between the target's.
	 */
	const char *function = setup->has_sched && !setup->options->only && has_had_any()
				       ? clock_function(setup->kallsyms)
				       : NULL;
	struct wf_tracepoint probe;

	if (!function)
		return NULL;

	struct wf_error *error =
		wf_steal_probe_add(wf_instance_number(setup->tracer->name.text), function, &probe);

	if (error) {
		wf_notes_add(&setup->trace->warnings, "each thread's steal will be an estimate: %s",
			     error->message);
		wf_error_free(error);
		return NULL;
	}
	leave_out_scheduler(setup->kallsyms, &probe);
	wf_vec_push(wanted, probe);
	return NULL;
}

static void diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup)
{
	const char *function = clock_function(setup->kallsyms);

	if (!has_had_any())
		wf_report(checkup, "steal", true,
			  "from /proc/stat, which has had none since boot; it needs "
			  "CONFIG_PARAVIRT and a hypervisor that reports it");
	else if (function)
		wf_report(checkup, "steal", true, "at each tick, from a kprobe on %s", function);
	else
		wf_report(checkup, "steal", true,
			  "from /proc/stat, so each thread's is an estimate; to measure that needs "
			  "CONFIG_KPROBE_EVENTS, 64 bits and visible kernel symbols");
}

static void destroy(void *state)
{
	wf_vec_free(&((struct steal *)state)->vcpus);
}

const struct wf_recorder wf_recorder_steal = {
	.name = "steal",
	.state_size = sizeof(struct steal),
	.arm = arm,
	.start = start,
	.poll = poll,
	.diagnose = diagnose,
	.destroy = destroy,
};
