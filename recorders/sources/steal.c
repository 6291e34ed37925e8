/* Time that a hypervisor kept each vCPU from running. Only /proc/stat tells of it. */
#include "recorder.h"
#include "recorders/proc/procfs.h"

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
		if (vcpu->seen && stolen)
			wf_vec_push(found,
				    (struct wf_event){ .type = WF_EVENT_STEAL,
						       .other = (int32_t)cpu,
						       .value = stolen -
								WF_MIN(stolen, vcpu->stolen) });
		*vcpu = (struct vcpu){ stolen, true };
	}
}

static void diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup)
{
	WF_SCOPED(wf_drop_stream) FILE *stat = fopen("/proc/stat", "re");
	uint64_t stolen, total = 0;
	unsigned long cpu;

	while (next_cpu(stat, &cpu, &stolen))
		total += stolen;
	wf_report(checkup, "steal", true, "from /proc/stat%s",
		  total ? ""
			: ", which has had none since boot; it needs CONFIG_PARAVIRT and a "
			  "hypervisor that reports it");
}

static void destroy(void *state)
{
	wf_vec_free(&((struct steal *)state)->vcpus);
}

const struct wf_recorder wf_recorder_steal = {
	.name = "steal",
	.state_size = sizeof(struct steal),
	.poll = poll,
	.diagnose = diagnose,
	.destroy = destroy,
};
