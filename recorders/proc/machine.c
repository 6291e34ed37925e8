#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "procfs.h"

/* A list reads "0,2-5". */
static bool lists_cpu(char *list, int cpu)
{
	do {
		long first = strtol(list, &list, 10),
		     last = *list == '-' ? strtol(list + 1, &list, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
	} while (*list++ == ',');
	return false;
}

bool wf_machine_cpu_is_online(int cpu)
{
	char list[1024];

	return !wf_read_text(list, sizeof(list), "/sys/devices/system/cpu/online") ||
	       lists_cpu(list, cpu);
}

bool wf_machine_tickless_cpus(char *list, size_t size)
{
	return wf_read_text(list, size, "/sys/devices/system/cpu/nohz_full") && *list >= '0' &&
	       *list <= '9';
}

bool wf_machine_cpu_is_tickless(int cpu)
{
	char list[1024];

	return wf_machine_tickless_cpus(list, sizeof(list)) && lists_cpu(list, cpu);
}

uint64_t wf_machine_tick_period(void)
{
	struct timespec period = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &period);
	return period.tv_sec * WF_SECOND + period.tv_nsec;
}

bool wf_kernel_version_is_realtime(const char *version)
{
	return strstr(version, " PREEMPT_RT ") || strstr(version, " PREEMPT RT ");
}

/* Only the out-of-tree patches add /sys/kernel/realtime. */
bool wf_machine_is_realtime(void)
{
	struct utsname system;

	return uname(&system) == 0 && wf_kernel_version_is_realtime(system.version);
}

bool wf_machine_has_linux(long major, long minor)
{
	struct utsname system;
	char *dot;

	if (uname(&system) < 0)
		return false;

	long own_major = strtol(system.release, &dot, 10);

	return own_major > major ||
	       (own_major == major && *dot && strtol(dot + 1, NULL, 10) >= minor);
}

uint64_t wf_machine_system_call_time(void)
{
	const int trials = 5, calls = 20;
	uint64_t least = UINT64_MAX;

	for (int trial = 0; trial < trials; trial++) {
		uint64_t before = wf_monotonic_time();

		for (int call = 0; call < calls; call++)
			getppid();
		least = WF_MIN(least, wf_monotonic_time() - before);
	}
	return least / calls;
}

uint64_t wf_machine_memory(void)
{
	struct sysinfo info;

	return sysinfo(&info) == 0 ? (uint64_t)info.totalram * info.mem_unit : 0;
}

#if defined(__x86_64__) || defined(__i386__)
#define CPUID_HYPERVISOR_PRESENT (1U << 31)
#define CPUID_HYPERVISOR_FIRST 0x40000000
#define CPUID_HYPERVISOR_LAST 0x40000f00
#define CPUID_HYPERVISOR_STEP 0x100

static const char *hypervisor_by_cpu(void)
{
	/* Xen and KVM can imitate Hyper-V at the first leaf, so they are looked for first. */
	static const struct {
		const char *signature, *name;
	} known[] = {
		{ "XenVMMXenVMM", "xen" },    { "KVMKVMKVM", "kvm" },
		{ "Microsoft Hv", "hyperv" }, { "VMwareVMware", "vmware" },
		{ "TCGTCGTCGTCG", "qemu" },   { "VBoxVBoxVBox", "virtualbox" },
		{ "bhyve bhyve ", "bhyve" },
	};
	unsigned int eax, words[3];
	size_t best = WF_COUNT(known);

	__cpuid(1, eax, words[0], words[1], words[2]);
	if (!(words[1] & CPUID_HYPERVISOR_PRESENT))
		return "none";
	for (unsigned int leaf = CPUID_HYPERVISOR_FIRST; leaf <= CPUID_HYPERVISOR_LAST;
	     leaf += CPUID_HYPERVISOR_STEP) {
		__cpuid(leaf, eax, words[0], words[1], words[2]);
		for (size_t i = 0; i < best; i++)
			if (memcmp(words, known[i].signature, strlen(known[i].signature)) == 0)
				best = i;
	}
	return best < WF_COUNT(known) ? known[best].name : "unknown";
}
#else
static const char *hypervisor_by_cpu(void)
{
	return "unknown";
}
#endif

const char *wf_machine_hypervisor(void)
{
	char text[64];

	if ((wf_read_text(text, sizeof(text), "/sys/hypervisor/type") ||
	     wf_read_text(text, sizeof(text), "/proc/device-tree/hypervisor/compatible")) &&
	    wf_starts_with(text, "xen"))
		return "xen";
	return hypervisor_by_cpu();
}

bool wf_machine_is_dom0(void)
{
	const unsigned long dom0_feature = 1UL << 11; /* XENFEAT_dom0 */
	char features[64];

	if (!wf_read_text(features, sizeof(features), "/sys/hypervisor/properties/features"))
		return false;

	size_t length = strlen(features);

	return strtoul(features + length - WF_MIN(length, 8), NULL, 16) & dom0_feature;
}

void wf_machine_describe(struct wf_trace *trace)
{
	struct utsname system;
	char text[32];

	if (uname(&system) == 0) {
		wf_trace_set_fact(trace, "kernel", system.release);
		wf_trace_set_fact(trace, "arch", system.machine);
		wf_trace_set_fact(trace, "host", system.nodename);
	}
	if (wf_read_text(text, sizeof(text),
			 "/sys/devices/system/clocksource/clocksource0/current_clocksource") &&
	    wf_ends_with(text, "jiffies"))
		wf_notes_add(&trace->warnings, "the kernel's clocksource is jiffies, so times move "
					       "only at a tick: short waits "
					       "read as nothing or as a whole tick, and the "
					       "timer's handler seems to take all the time");
	wf_trace_set_fact(trace, "hypervisor", wf_machine_hypervisor());
	wf_trace_set_number(trace, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
}

uint64_t wf_real_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec * WF_SECOND + now.tv_nsec;
}

void wf_machine_set_date(struct wf_trace *trace, uint64_t now, uint64_t start)
{
	uint64_t epoch = wf_real_time() - now;
	time_t seconds = (time_t)((epoch + start) / WF_SECOND);
	struct tm calendar;
	char text[32];

	wf_trace_set_number(trace, "epoch_ns", epoch);
	if (gmtime_r(&seconds, &calendar) && strftime(text, sizeof(text), "%FT%TZ", &calendar))
		wf_trace_set_fact(trace, "recorded", text);
}

void wf_raise_limit(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}
