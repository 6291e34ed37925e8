#include <math.h>

#include "dom0_clock.h"

#define CLOCK_SLACK (200 * WF_US)
/* A link is judged by this many on each side, which is longer than Xen takes to correct itself. */
#define NEIGHBOURS 4
#define WINDOW (250 * WF_MS)
/* In a steady window, fewer of a CPU's switches than this part seem to be outside its stays. */
#define STRAY_SHARE_DIVISOR 10
#define LEAST_STEADY_DIVISOR 4

static int by_value(const void *left, const void *right)
{
	return WF_COMPARE(*(const double *)left, *(const double *)right);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return values[(count - 1) / 2];
}

static double ns_a_cycle(const struct wf_tsc_link *from, const struct wf_tsc_link *to)
{
	return (double)(to->time - from->time) / (double)(to->cycles - from->cycles);
}

static double time_from(const struct wf_tsc_link *link, double rate, uint64_t cycles)
{
	return (double)link->time + (double)(int64_t)(cycles - link->cycles) * rate;
}

static bool is_stray(const struct wf_host_machine *host, size_t index, double rate)
{
	const struct wf_tsc_link *links = host->links.items;
	double expected[2 * NEIGHBOURS + 1];
	size_t count = 0;

	for (size_t i = index - WF_MIN(index, NEIGHBOURS);
	     i < host->links.count && i <= index + NEIGHBOURS; i++)
		expected[count++] = time_from(links + i, rate, links[index].cycles);
	return fabs(median(expected, count) - (double)links[index].time) > CLOCK_SLACK;
}

static void add_unsteady(struct wf_host_machine *host, uint64_t start, uint64_t end)
{
	wf_vec_push(&host->unsteady,
		    (struct wf_stay){ start - WF_MIN(start, WINDOW), WF_MAX(end, end + WINDOW) });
}

void wf_drop_stray_links(struct wf_host_machine *host)
{
	const struct wf_tsc_link *links = host->links.items;
	WF_SCOPED(wf_drop_memory) double *rates = wf_alloc(host->links.count, sizeof(*rates));
	__typeof__(host->links) kept = { 0 };

	if (!rates)
		return;
	for (size_t i = 1; i < host->links.count; i++)
		rates[i - 1] = ns_a_cycle(links + i - 1, links + i);

	double rate = median(rates, host->links.count - 1);

	for (size_t i = 0; i < host->links.count; i++)
		if (is_stray(host, i, rate))
			add_unsteady(host, links[i].time - WF_MIN(links[i].time, WINDOW),
				     links[i].time + WINDOW);
		else
			wf_vec_push(&kept, links[i]);
	if (kept.count < 2) {
		wf_vec_free(&kept);
		return;
	}
	wf_vec_free(&host->links);
	host->links = kept;
}

double wf_time_of_cycles(const struct wf_host_machine *host, uint64_t cycles)
{
	const struct wf_tsc_link *all = host->links.items;
	size_t last = host->links.count - 1;
	size_t next = WF_FIRST_WHERE(host->links.count, i, all[i].cycles > cycles);

	if (next && next <= last)
		return time_from(all + next, ns_a_cycle(all + next - 1, all + next), cycles);
	return time_from(next ? all + last : all, ns_a_cycle(all, all + last), cycles);
}

static bool ran_at(const struct wf_vcpu *vcpu, uint64_t time)
{
	const struct wf_stay *stays = vcpu->stays.items;
	size_t next = WF_FIRST_WHERE(vcpu->stays.count, i, stays[i].end + CLOCK_SLACK > time);

	return next < vcpu->stays.count && stays[next].start < time + CLOCK_SLACK;
}

struct switches {
	uint64_t first, last; /* of the strays */
	uint64_t count, strays;
};

/* In `all`, every switch of an unsteady window is a stray. */
static void judge_window(struct wf_host_machine *host, struct switches *window,
			 struct switches *all)
{
	all->count += window->count;
	if (window->strays * STRAY_SHARE_DIVISOR > window->count) {
		add_unsteady(host, window->first, window->last);
		all->strays += window->count;
	}
	*window = (struct switches){ 0 };
}

static void compare_cpu(struct wf_host_machine *host, int32_t cpu, struct switches *all)
{
	const struct wf_vcpu *vcpu =
		wf_table_get(&host->vcpus.table, (&(struct wf_vcpu_key){ 0, cpu }));
	struct wf_track *holders = &host->cpus.items[cpu];
	struct switches window = { 0 };
	uint64_t begun = 0;

	for (uint32_t i = 0; vcpu && i + 1 < holders->marks.count; i++) {
		uint64_t time = wf_track_end_of(holders, i);

		if (time < host->vcpus.start || time > host->vcpus.end)
			continue;
		if (time - begun > WINDOW) {
			judge_window(host, &window, all);
			begun = time;
		}
		window.count++;
		if (!ran_at(vcpu, time)) {
			window.first = window.strays++ ? window.first : time;
			window.last = time;
		}
	}
	judge_window(host, &window, all);
}

static int by_start(const void *left, const void *right)
{
	return WF_COMPARE(((const struct wf_stay *)left)->start,
			  ((const struct wf_stay *)right)->start);
}

static void merge_unsteady(struct wf_host_machine *host)
{
	struct wf_stay *all = host->unsteady.items;
	size_t kept = 0;

	wf_vec_sort(&host->unsteady, by_start);
	wf_vec_for_each(next, &host->unsteady)
		if (kept && next->start <= all[kept - 1].end)
			all[kept - 1].end = WF_MAX(all[kept - 1].end, next->end);
		else
			all[kept++] = *next;
	host->unsteady.count = kept;
}

bool wf_compare_dom0_with_xen(struct wf_host_machine *host)
{
	struct switches all = { 0 };

	for (size_t cpu = 0; cpu < host->cpus.count; cpu++)
		compare_cpu(host, (int32_t)cpu, &all);
	merge_unsteady(host);
	return (all.count - all.strays) * LEAST_STEADY_DIVISOR > all.count;
}
