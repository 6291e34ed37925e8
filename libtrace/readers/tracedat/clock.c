/* Turns the file's timestamps into nanoseconds. */
#include <math.h>

#include "tracedat.h"

#define SHIFT_INTERPOLATES 1
/* s390's time-of-day clock counts 4,096 to a microsecond. */
#define TOD_MULTIPLIER 1000
#define TOD_SHIFT 12

static int by_time(const void *left, const void *right)
{
	return WF_COMPARE(((const struct dat_correction *)left)->time,
			  ((const struct dat_correction *)right)->time);
}

static void read_corrections(struct wf_cursor *in, struct dat_corrections *cpu)
{
	uint64_t count = wf_cursor_uint(in, sizeof(uint32_t));
	struct wf_cursor times = wf_cursor_slice(in, count * sizeof(uint64_t));
	struct wf_cursor offsets = wf_cursor_slice(in, count * sizeof(uint64_t));
	struct wf_cursor scales = wf_cursor_slice(in, count * sizeof(uint64_t));

	while (!in->overrun && wf_cursor_left(&times))
		wf_vec_push(cpu, (struct dat_correction){
					 .time = wf_cursor_uint(&times, sizeof(uint64_t)),
					 .offset = wf_cursor_uint(&offsets, sizeof(uint64_t)),
					 .scale = wf_cursor_uint(&scales, sizeof(uint64_t)) });
}

struct wf_error *dat_parse_time_shift(struct dat_clock *clock, struct wf_cursor in)
{
	wf_cursor_take(&in, sizeof(uint64_t)); /* the host's trace id */
	clock->interpolates = wf_cursor_uint(&in, sizeof(uint32_t)) & SHIFT_INTERPOLATES;

	uint64_t cpus = wf_cursor_uint(&in, sizeof(uint32_t));

	for (size_t cpu = 0; cpu < WF_MIN(cpus, WF_MAX_CPUS) && !in.overrun; cpu++) {
		struct dat_corrections *corrections = wf_vec_slot(&clock->cpus, cpu);

		if (!corrections)
			return wf_memory_check();
		read_corrections(&in, corrections);
	}

	/* Later versions of trace-cmd add how many bits of each scale are a fraction. */
	bool has_fractions = wf_cursor_left(&in);

	wf_vec_for_each(cpu, &clock->cpus) {
		for (size_t i = 0; has_fractions && i < cpu->count; i++)
			cpu->items[i].fraction_bits = wf_cursor_uint(&in, sizeof(uint64_t)) % 64;
		wf_vec_sort(cpu, by_time);
	}
	if (in.overrun)
		return wf_fail(WF_ERR_DAMAGED,
			       "its table of corrections to a guest's clock is damaged");
	return wf_memory_check();
}

/* A guest's time as its host's clock has it. Each vCPU has corrections of its own. */
static uint64_t on_hosts_clock(const struct dat_clock *clock, const struct dat_corrections *cpu,
			       uint64_t time)
{
	size_t later = WF_FIRST_WHERE(cpu->count, i, cpu->items[i].time > time);
	/* Before the first correction or after the last, extrapolate from the nearest two. */
	const struct dat_correction *from =
		&cpu->items[WF_MAX(WF_MIN(later, cpu->count - 1), 1) - 1];
	uint64_t offset = from->offset;

	if (clock->interpolates && cpu->count > 1 && from[1].time > from->time) {
		double drift = (double)(int64_t)(from[1].offset - from->offset) *
			       (double)(int64_t)(time - from->time) /
			       (double)(from[1].time - from->time);

		if (fabs(drift) < (double)INT64_MAX / 2)
			offset += (uint64_t)llround(drift);
	}
	return wf_scale(time, from->scale, UINT64_C(1) << from->fraction_bits) + offset;
}

uint64_t dat_nanoseconds(const struct dat_clock *clock, int32_t cpu, uint64_t time)
{
	if ((size_t)cpu < clock->cpus.count && clock->cpus.items[cpu].count)
		time = on_hosts_clock(clock, &clock->cpus.items[cpu], time);
	if (clock->multiplier)
		time = wf_scale(time, clock->multiplier, UINT64_C(1) << clock->shift);
	return time + clock->offset;
}

struct wf_error *dat_choose_clock(struct dat_clock *clock, const char *name)
{
	static const char *const in_nanoseconds[] = { "",     "local",	  "global", "perf",
						      "mono", "mono_raw", "boot",   "tai" };

	if (!clock->multiplier && strcmp(name, "s390-tod") == 0) {
		clock->multiplier = TOD_MULTIPLIER;
		clock->shift = TOD_SHIFT;
	}
	for (size_t i = 0; i < WF_COUNT(in_nanoseconds); i++)
		if (clock->multiplier || strcmp(name, in_nanoseconds[i]) == 0)
			return NULL;
	return wf_fail(WF_ERR_UNSUPPORTED,
		       "its clock '%s' does not count nanoseconds; record with '-C mono'", name);
}

void dat_clock_free(struct dat_clock *clock)
{
	wf_vec_for_each(cpu, &clock->cpus)
		wf_vec_free(cpu);
	wf_vec_free(&clock->cpus);
}
