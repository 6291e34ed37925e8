#include <inttypes.h>

#include <wakeflame/text.h>

#include "wording.h"
#include "writers.h"

#define CRITICAL_ROWS 6
#define HOLD_UP_ROWS 8
#define IDLE_ROWS 4
#define TRACING_ROWS 2
/* A cause that explains less than this part of its table is noise. */
#define SMALLEST_PERCENT 0.5
#define OWN_ROW_PERCENT 5
#define NOTABLE_STEAL_PERCENT 1

static uint64_t really_running(const struct wf_times *times)
{
	return times->of_kind[WF_RUNNING] - times->stolen;
}

static void write_times(const struct wf_times *times, FILE *out)
{
	const uint64_t *of = times->of_kind;
	uint64_t total = wf_times_sum(times);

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

static void write_overview(const struct wf_diagnosis *diagnosis, FILE *out)
{
	const struct wf_times *first = &diagnosis->first_thread_times, *all = &diagnosis->times;
	const struct wf_times *leading = wf_times_sum(first) ? first : all;
	double steal_percent = wf_percent(diagnosis->steal_ns, diagnosis->cpu_ns);

	if (wf_times_sum(first)) {
		fputs("  ", out);
		wf_write_text(out, wf_trace_text(diagnosis->trace, diagnosis->first_thread));
		fputs(", the first thread", out);
		write_times(first, out);
	}
	if (wf_times_sum(all) != wf_times_sum(first)) {
		fputs("  all threads shown", out);
		write_times(all, out);
	}
	if (steal_percent >= NOTABLE_STEAL_PERCENT)
		fprintf(out,
			"  The hypervisor took %s, %.0f%% of all the CPUs' time in the trace "
			"(steal).\n",
			wf_duration_text(diagnosis->steal_ns).text, steal_percent);
	/* Where steal is a large part, the program's own code is not the place to look first. */
	if (really_running(leading) > wf_times_sum(leading) / 2 &&
	    leading->stolen < really_running(leading) / 4)
		fputs("  Most of it is running time, which 'wakeflame oncpu' divides.\n", out);
}

/* A part of the critical path; or the sum of small ones that differ only in their files. */
struct path_row {
	struct wf_path_part_key key;
	const struct wf_path_part *largest;
	uint64_t ns;
	size_t parts;
};

static int by_time(const void *left, const void *right)
{
	const struct path_row *a = left, *b = right;

	return a->ns != b->ns ? WF_COMPARE(b->ns, a->ns) : WF_COMPARE(a->largest, b->largest);
}

static void write_path_row(const struct wf_diagnosis *diagnosis, const struct path_row *row,
			   FILE *out)
{
	const struct wf_path_part sum = { .key = row->key };

	fprintf(out, "%10s  %3.0f%%  ", wf_duration_text(row->ns).text,
		wf_percent(row->ns, diagnosis->critical_ns));
	wf_write_text(out, wf_part_text(diagnosis, row->parts > 1 ? &sum : row->largest).text);
	if (row->parts > 1) {
		fprintf(out, ", in %s steps; the largest is ", wf_count_text(row->parts).text);
		wf_write_text(out, wf_step_text(diagnosis, row->largest).text);
		fprintf(out, " (%s)", wf_duration_text(row->largest->ns).text);
	}
	fputc('\n', out);
}

static void write_critical_path(const struct wf_diagnosis *diagnosis, FILE *out)
{
	uint64_t total = diagnosis->critical_ns, written = 0;
	WF_TABLE(struct path_row) rows = { 0 };

	wf_vec_for_each(part, &diagnosis->critical_path) {
		struct wf_path_part_key key = part->key;

		key.detail = wf_percent(part->ns, total) < OWN_ROW_PERCENT ? 0 : key.detail;

		struct path_row *row = wf_table_put(&rows, &key);

		if (row) {
			row->largest = row->parts++ ? row->largest : part;
			row->ns += part->ns;
		}
	}
	wf_vec_sort(&rows, by_time);
	for (size_t i = 0; i < WF_MIN(rows.count, CRITICAL_ROWS); i++) {
		if (written && wf_percent(rows.items[i].ns, total) < SMALLEST_PERCENT)
			break;
		write_path_row(diagnosis, &rows.items[i], out);
		written += rows.items[i].ns;
	}
	if (written < total)
		fprintf(out, "%10s  %3.0f%%  in smaller parts, which 'wakeflame critical' shows\n",
			wf_duration_text(total - written).text, wf_percent(total - written, total));
	wf_table_free(&rows);
}

static void write_findings(const struct wf_diagnosis *diagnosis, enum wf_finding_class class,
			   size_t rows, FILE *out)
{
	uint64_t total = 0, written = 0;

	wf_vec_for_each(finding, &diagnosis->findings)
		total += finding->key.class == class ? finding->ns : 0;
	wf_vec_for_each(finding, &diagnosis->findings) {
		if (finding->key.class != class || !rows ||
		    (written && wf_percent(finding->ns, total) < SMALLEST_PERCENT))
			continue;
		fprintf(out, "%10s  ", wf_duration_text(finding->ns).text);
		wf_write_text(out, wf_finding_text(diagnosis, finding).text);
		fputc('\n', out);
		written += finding->ns;
		rows--;
	}
	if (written < total)
		fprintf(out, "%10s  in smaller parts\n", wf_duration_text(total - written).text);
}

static void write_held(const struct wf_diagnosis *diagnosis, FILE *out)
{
	write_findings(diagnosis, WF_FINDING_HELD, HOLD_UP_ROWS, out);
}

static void write_tracing(const struct wf_diagnosis *diagnosis, FILE *out)
{
	write_findings(diagnosis, WF_FINDING_TRACING, TRACING_ROWS, out);
}

static void write_idle(const struct wf_diagnosis *diagnosis, FILE *out)
{
	write_findings(diagnosis, WF_FINDING_IDLE, IDLE_ROWS, out);
}

static void write_longest(const struct wf_diagnosis *diagnosis, FILE *out)
{
	for (size_t i = 0; i < WF_LONGEST_WAITS && diagnosis->longest[i].length; i++) {
		const struct wf_long_wait *wait = &diagnosis->longest[i];
		uint64_t from = wait->start, to = from + wait->length;

		fprintf(out, "%10s  ", wf_duration_text(wait->length).text);
		wf_write_text(out, wf_trace_text(diagnosis->trace, wait->name));
		fputs(" waited ", out);
		wf_write_text(
			out,
			wf_cause_text(diagnosis, wait->group, wait->cause, &wait->labels).text);
		fprintf(out,
			"\n%12s%s--tid %d --from %" PRIu64 ".%09" PRIu64 " --to %" PRIu64
			".%09" PRIu64 "\n",
			"", wait->outside_target ? "--all " : "", wait->tid, from / WF_SECOND,
			from % WF_SECOND, to / WF_SECOND, to % WF_SECOND);
	}
}

void wf_diagnosis_sections(const struct wf_diagnosis *diagnosis, struct wf_sections *sections)
{
	static const struct {
		const char *heading;
		void (*write)(const struct wf_diagnosis *diagnosis, FILE *out);
	} kinds[] = {
		{ "The critical path, with the most that removing each part could gain",
		  write_critical_path },
		{ "Where the time went", write_overview },
		{ "What held work up", write_held },
		{ "Tracing's own cost, which is not the program's", write_tracing },
		{ "Voluntary sleeps, and threads waiting for work", write_idle },
		{ "Longest waits, with the options that isolate each in any view", write_longest },
	};

	for (size_t i = 0; i < WF_COUNT(kinds) && wf_times_sum(&diagnosis->times); i++) {
		struct wf_section section = { kinds[i].heading, NULL };
		size_t size = 0;
		FILE *out = open_memstream(&section.lines, &size);

		if (out)
			kinds[i].write(diagnosis, out);
		if (!out || fclose(out) != 0)
			wf_memory_failed();
		else if (size && wf_vec_push(sections, section))
			continue;
		free(section.lines);
	}
}

void wf_sections_free(struct wf_sections *sections)
{
	wf_vec_for_each(section, sections)
		free(section->lines);
	wf_vec_free(sections);
}
