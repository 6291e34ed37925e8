#include <inttypes.h>

#include "why.h"

#define HOLD_UP_ROWS 8
#define IDLE_ROWS 4
#define TRACING_ROWS 2
/* A cause that explains less than this part of its table is noise. */
#define SMALLEST_PERCENT 0.5
#define NOTABLE_STEAL_PERCENT 1

static int by_time(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->ns != b->ns)
		return WF_COMPARE(b->ns, a->ns);
	return a->key.waiter != b->key.waiter ? WF_COMPARE(a->key.waiter, b->key.waiter)
					      : WF_COMPARE(a->key.sentence, b->key.sentence);
}

static void write_name(const struct why *why, wf_name name, FILE *out)
{
	wf_write_text(out, wf_trace_text(wf_host_trace(why->host), name));
}

static uint64_t sum_of(const struct times *times)
{
	const uint64_t *of = times->of_kind;

	return of[WF_RUNNING] + of[WF_RUNNABLE] + of[WF_BLOCKED] + of[WF_UNKNOWN];
}

static uint64_t really_running(const struct times *times)
{
	return times->of_kind[WF_RUNNING] - times->stolen;
}

static void write_times(const struct times *times, FILE *out)
{
	const uint64_t *of = times->of_kind;
	uint64_t total = sum_of(times);

	fprintf(out, ": %s, of which %.0f%% running", wf_duration_text(total).text,
		wf_percent(really_running(times), total));
	if (wf_percent(times->stolen, total) >= SMALLEST_PERCENT)
		fprintf(out, ", %.0f%% steal", wf_percent(times->stolen, total));
	fprintf(out, ", %.0f%% waiting for a CPU, %.0f%% blocked",
		wf_percent(of[WF_RUNNABLE], total), wf_percent(of[WF_BLOCKED], total));
	if (of[WF_UNKNOWN])
		fprintf(out, ", %.0f%% unknown", wf_percent(of[WF_UNKNOWN], total));
	fputc('\n', out);
}

static void write_overview(const struct why *why, FILE *out)
{
	const struct wf_summary *summary = wf_host_summary(why->host);
	const struct times *first = &why->first_thread_times;
	const struct times *leading = sum_of(first) ? first : &why->times;
	double steal_percent =
		wf_percent(summary->steal_ns, (summary->end - summary->start) * summary->cpus);

	fputs("\nWhere the time went\n", out);
	if (sum_of(first)) {
		fputs("  ", out);
		write_name(why, summary->target->name, out);
		fputs(", the first thread", out);
		write_times(first, out);
	}
	if (sum_of(&why->times) != sum_of(first)) {
		fputs("  all threads shown", out);
		write_times(&why->times, out);
	}
	if (steal_percent >= NOTABLE_STEAL_PERCENT)
		fprintf(out,
			"  The hypervisor took %s, %.0f%% of all the CPUs' time in the trace "
			"(steal).\n",
			wf_duration_text(summary->steal_ns).text, steal_percent);
	/* Where steal is a large part, the program's own code is not the place to look first. */
	if (really_running(leading) > sum_of(leading) / 2 &&
	    leading->stolen < really_running(leading) / 4)
		fputs("  Most of it is running time, which 'wakeflame oncpu' divides.\n", out);
}

static void write_findings(const struct why *why, enum finding_class class, size_t rows,
			   const char *heading, FILE *out)
{
	uint64_t total = 0, written = 0;

	wf_vec_for_each(finding, &why->findings)
		total += finding->key.class == class ? finding->ns : 0;
	if (total)
		fprintf(out, "\n%s\n", heading);
	wf_vec_for_each(finding, &why->findings) {
		if (finding->key.class != class || !rows ||
		    (written && wf_percent(finding->ns, total) < SMALLEST_PERCENT))
			continue;

		double percent =
			wf_percent(finding->ns, why->time_by_name.items[finding->key.waiter]);

		fprintf(out, "%10s  ", wf_duration_text(finding->ns).text);
		write_name(why, finding->key.waiter, out);
		fprintf(out,
			percent < 1 ? " waited %.1f%% of its time " : " waited %.0f%% of its time ",
			percent);
		write_name(why, finding->key.sentence, out);
		fputc('\n', out);
		written += finding->ns;
		rows--;
	}
	if (written < total)
		fprintf(out, "%10s  in smaller parts\n", wf_duration_text(total - written).text);
}

static void write_longest(const struct why *why, FILE *out)
{
	const struct wf_summary *summary = wf_host_summary(why->host);

	if (why->longest[0].wait)
		fputs("\nLongest waits, with the options that isolate each in any view\n", out);
	for (size_t i = 0; i < LONGEST_WAITS && why->longest[i].wait; i++) {
		const struct shown_wait *wait = why->longest[i].wait;
		uint64_t from = wait->start - summary->start, to = from + wait->length;

		fprintf(out, "%10s  ", wf_duration_text(wait->length).text);
		write_name(why, wait->slice.name, out);
		fputs(" waited ", out);
		write_name(why, why->longest[i].sentence, out);
		fprintf(out,
			"\n%12s%s--tid %d --from %" PRIu64 ".%09" PRIu64 " --to %" PRIu64
			".%09" PRIu64 "\n",
			"", summary->target && !wait->target ? "--all " : "",
			wait->slice.thread->tid, from / WF_SECOND, from % WF_SECOND, to / WF_SECOND,
			to % WF_SECOND);
	}
}

void why_write(struct wf_host *host, void *state, FILE *out)
{
	struct why *why = state;

	if (!sum_of(&why->times))
		wf_notes_add(wf_host_warnings(host),
			     "there is nothing to show: the filters leave no time");
	wf_host_write_notes(host, out);
	if (!sum_of(&why->times))
		return;
	wf_vec_sort(&why->findings, by_time);
	write_overview(why, out);
	write_findings(why, FINDING_HELD, HOLD_UP_ROWS, "What held work up", out);
	write_findings(why, FINDING_TRACING, TRACING_ROWS,
		       "Tracing's own cost, which is not the program's", out);
	write_findings(why, FINDING_IDLE, IDLE_ROWS,
		       "Voluntary sleeps, and threads waiting for work", out);
	write_longest(why, out);
}
