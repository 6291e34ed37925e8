#include <inttypes.h>

#include <wakeflame/text.h>

#include "advice.h"
#include "changes.h"
#include "wording.h"
#include "writers.h"

#define CRITICAL_ROWS 6
#define IDLE_ROWS 3
#define TRACING_ROWS 2
#define LONGEST_ROWS 3
#define INTERRUPTED_ROWS 2
#define CHANGE_ROWS 6
#define NOTABLE_CPU_PERCENT 5
/* A cause that explains less than this part of its table is noise. */
#define SMALLEST_PERCENT 0.5
#define OWN_ROW_PERCENT 5
#define NOTABLE_STEAL_PERCENT 1

static void write_times(const struct wf_times *times, FILE *out)
{
	const uint64_t *of = times->of_kind;
	uint64_t total = wf_times_sum(times);

	fprintf(out, ": %s, of which %.0f%% running", wf_duration_text(total).text,
		wf_percent(of[WF_RUNNING], total));
	if (wf_percent(times->stolen, total) >= SMALLEST_PERCENT)
		fprintf(out, ", %.0f%% steal", wf_percent(times->stolen, total));
	fprintf(out, ", %.0f%% waiting for a CPU, %.0f%% blocked",
		wf_percent(of[WF_RUNNABLE], total), wf_percent(of[WF_BLOCKED], total));
	if (of[WF_UNKNOWN])
		fprintf(out, ", %.0f%% unknown", wf_percent(of[WF_UNKNOWN], total));
	fputc('\n', out);
}

/* NULL if nothing held work up. */
static const struct wf_finding *first_that_matters(const struct wf_diagnosis *diagnosis)
{
	wf_vec_for_each(finding, &diagnosis->findings)
		if (wf_finding_matters(diagnosis, finding))
			return finding;
	return NULL;
}

/* Where nothing held work up, or the threads ran for longer than the first finding took. */
static void write_cpu_users(const struct wf_diagnosis *diagnosis, FILE *out)
{
	const struct wf_finding *first = first_that_matters(diagnosis);
	uint64_t running = diagnosis->times.of_kind[WF_RUNNING];

	for (int i = 0; i < WF_CPU_USERS; i++) {
		const struct wf_cpu_user *user = &diagnosis->cpu_users[i];

		if (wf_percent(user->ns, running) < NOTABLE_CPU_PERCENT ||
		    (first && user->ns < first->ns))
			break;
		fprintf(out, "%10s  ", wf_duration_text(user->ns).text);
		wf_write_text(out, wf_trace_text(diagnosis->trace, user->group));
		fprintf(out, " ran, with %.0f%% of the CPU time%s", wf_percent(user->ns, running),
			user->code.innermost ? ", mostly in " : "");
		wf_write_text(out, wf_code_text(diagnosis->trace, &user->code).text);
		fputc('\n', out);
	}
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
		fputs(diagnosis->picks_threads ? "  the threads that match" : "  all threads shown",
		      out);
		write_times(all, out);
	}
	if (steal_percent >= NOTABLE_STEAL_PERCENT)
		fprintf(out,
			"  The hypervisor took %s, %.0f%% of all the CPUs' time in the trace "
			"(steal).\n",
			wf_duration_text(diagnosis->steal_ns).text, steal_percent);
	write_cpu_users(diagnosis, out);
	for (size_t i = 0; i < WF_MIN(diagnosis->interrupted.count, INTERRUPTED_ROWS); i++) {
		fputs("  ", out);
		wf_write_text(
			out, wf_interrupted_text(diagnosis, &diagnosis->interrupted.items[i]).text);
		fputs(".\n", out);
	}
	/* Where steal is a large part, the program's own code is not the place to look first. */
	if (leading->of_kind[WF_RUNNING] > wf_times_sum(leading) / 2 &&
	    leading->stolen < leading->of_kind[WF_RUNNING] / 4)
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

static void write_finding(const struct wf_diagnosis *diagnosis, const struct wf_finding *finding,
			  FILE *out)
{
	fprintf(out, "%10s  ", wf_duration_text(finding->ns).text);
	wf_write_text(out, wf_finding_text(diagnosis, finding).text);
	fputc('\n', out);
}

static uint64_t sum_class(const struct wf_diagnosis *diagnosis, enum wf_finding_class class)
{
	uint64_t sum = 0;

	wf_vec_for_each(finding, &diagnosis->findings)
		sum += finding->key.class == class ? finding->ns : 0;
	return sum;
}

static void write_rest(uint64_t ns, FILE *out)
{
	if (ns)
		fprintf(out, "%10s  in other parts, which --json lists\n",
			wf_duration_text(ns).text);
}

static void write_held(const struct wf_diagnosis *diagnosis, FILE *out)
{
	uint64_t left = sum_class(diagnosis, WF_FINDING_HELD);
	struct wf_leading leading = wf_leading_findings(diagnosis);

	for (size_t i = 0; i < leading.count; i++) {
		write_finding(diagnosis, leading.items[i], out);
		left -= leading.items[i]->ns;
	}
	if (leading.count)
		write_rest(left, out);
	else
		fprintf(out, "  Nothing held work up for long: all such waits came to %s.\n",
			wf_duration_text(left).text);
}

static void write_tracing(const struct wf_diagnosis *diagnosis, FILE *out)
{
	size_t rows = 0;

	wf_vec_for_each(finding, &diagnosis->findings)
		if (finding->key.class == WF_FINDING_TRACING &&
		    wf_percent(finding->ns, diagnosis->window_ns) >= SMALLEST_PERCENT &&
		    rows++ < TRACING_ROWS)
			write_finding(diagnosis, finding, out);
}

/* A whole machine has many threads that never woke, and they would fill the table. */
static void write_idle(const struct wf_diagnosis *diagnosis, FILE *out)
{
	uint64_t total = sum_class(diagnosis, WF_FINDING_IDLE), left = total;
	bool skips_parked = false;
	size_t rows = 0;

	wf_vec_for_each(finding, &diagnosis->findings)
		skips_parked |= finding->key.class == WF_FINDING_IDLE && !finding->never_ends &&
				!diagnosis->has_target;
	wf_vec_for_each(finding, &diagnosis->findings) {
		if (finding->key.class != WF_FINDING_IDLE || rows == IDLE_ROWS ||
		    (skips_parked && (finding->never_ends ||
				      diagnosis->groups.items[finding->key.group].is_kernel)) ||
		    (rows && wf_percent(finding->ns, total) < SMALLEST_PERCENT))
			continue;
		write_finding(diagnosis, finding, out);
		left -= finding->ns;
		rows++;
	}
	write_rest(left, out);
}

static void write_longest(const struct wf_diagnosis *diagnosis, FILE *out)
{
	for (size_t i = 0; i < WF_MIN(wf_count_longest(diagnosis), LONGEST_ROWS); i++) {
		const struct wf_long_wait *wait = &diagnosis->longest[i];
		uint64_t from = wait->start, to = from + wait->length;

		fprintf(out, "%10s  ", wf_duration_text(wait->length).text);
		wf_write_text(out, wf_trace_text(diagnosis->trace, wait->name));
		fputs(" waited ", out);
		wf_write_text(out, wf_story_text(diagnosis, wait->group, &wait->story).text);
		fprintf(out,
			"\n%12s%s--tid %d --from %" PRIu64 ".%09" PRIu64 " --to %" PRIu64
			".%09" PRIu64 "\n",
			"", wait->outside_target ? "--all " : "", wait->tid, from / WF_SECOND,
			from % WF_SECOND, to / WF_SECOND, to % WF_SECOND);
	}
}

static void write_changes(const struct wf_diagnosis *diagnosis, FILE *out)
{
	if (!diagnosis->base)
		return;

	WF_SCOPED(wf_changes_free) struct wf_changes changes = wf_find_changes(diagnosis);
	uint64_t larger =
		WF_MAX(WF_MAX(changes.held_ns, changes.base_held_ns), changes.least_base_ns);

	fprintf(out, "  Held time went from %s to %s (%+.0f%%).\n",
		wf_duration_text(changes.base_held_ns).text, wf_duration_text(changes.held_ns).text,
		wf_growth_percent(&changes));
	for (size_t i = 0; i < WF_MIN(changes.list.count, CHANGE_ROWS); i++) {
		const struct wf_change *change = &changes.list.items[i];

		if (wf_percent(wf_change_size(change), larger) < SMALLEST_PERCENT)
			break;
		fprintf(out,
			"%10s  %s, from %s to %s: ", wf_duration_text(wf_change_size(change)).text,
			change->ns > change->base_ns ? "grew" : "shrank",
			wf_duration_text(change->base_ns).text, wf_duration_text(change->ns).text);
		wf_write_text(out,
			      wf_trace_text(change->diagnosis->trace, change->finding->key.group));
		fputs(" waited ", out);
		wf_write_text(out, wf_story_text(change->diagnosis, change->finding->key.group,
						 &change->finding->story)
					   .text);
		fputc('\n', out);
	}
}

static void write_next(const struct wf_diagnosis *diagnosis, FILE *out)
{
	const char *advice = wf_recording_advice(diagnosis);

	if (advice)
		fprintf(out, "  %s\n", advice);
	if (!diagnosis->file)
		return;

	WF_SCOPED(wf_drop_memory)
	char *command = wf_command_text(diagnosis, first_that_matters(diagnosis));

	fprintf(out, "  %s\n", command ?: "");
}

void wf_diagnosis_sections(const struct wf_diagnosis *diagnosis, struct wf_sections *sections)
{
	static const struct {
		const char *heading;
		void (*write)(const struct wf_diagnosis *diagnosis, FILE *out);
	} kinds[] = {
		{ "What changed since the base", write_changes },
		{ "The critical path, with the most that removing each part could gain",
		  write_critical_path },
		{ "What held work up", write_held },
		{ "Where the time went", write_overview },
		{ "Tracing's own cost, which is not the program's", write_tracing },
		{ "Voluntary sleeps, and threads waiting for work", write_idle },
		{ "Longest waits, with the options that isolate each in any view", write_longest },
		{ "The next look", write_next },
	};

	const struct wf_finding *first = first_that_matters(diagnosis);

	for (size_t i = 0; i < WF_COUNT(kinds) && wf_times_sum(&diagnosis->times); i++) {
		/* A command that hangs would not finish sooner, whatever is removed. */
		if (kinds[i].write == write_critical_path && first && first->never_ends)
			continue;

		struct wf_section section = { kinds[i].heading, NULL,
					      kinds[i].write == write_changes,
					      kinds[i].write == write_critical_path };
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
