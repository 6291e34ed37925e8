/* What an analysis tells of its progress, and when. */
#include "libtrace/analysis/analysis.h"
#include "libtrace/analysis/host.h"
#include "unit.h"

static struct wf_error *read_edge(struct wf_source *source, const struct wf_input_options *options,
				  struct wf_trace *trace, const struct wf_event_sink *sink)
{
	return sink->event(sink->context,
			   &(struct wf_event){ .type = WF_EVENT_EDGE, .cpu = WF_NO_CPU });
}

static struct wf_error *work(struct wf_host *host, void *state)
{
	wf_host_progress(host, 0, 0);
	for (uint64_t done = 1; done < 150; done++)
		wf_host_progress(host, done, 150);
	return NULL;
}

static void write_text(struct wf_host *host, void *state, FILE *out)
{
	fputs("text", out);
}

static void note(void *out, const char *view, uint64_t done, uint64_t total)
{
	fprintf(out, "%s %d/%d, ", view ? view : "over", (int)done, (int)total);
}

static void test_a_view_reports_its_work_and_is_over_before_its_text(void **state)
{
	static const struct wf_input input = { .read_events = read_edge };
	static const struct wf_view view = { "slow", .end = work, .write_text = write_text };
	WF_SCOPED(wf_trace_free) struct wf_trace trace = { 0 };
	const struct wf_filter filter = { 0 };
	WF_SCOPED(wf_profile_free) struct wf_profile profile = { .filter = &filter.frames };
	char told[128];
	FILE *out = fmemopen(told, sizeof(told), "w");
	const struct wf_job job = { &view, .profile = &profile, .text = out };
	const struct wf_analysis analysis = {
		.filter = &filter, .jobs = &job, .job_count = 1, .progress = { note, out }
	};

	assert_succeeds(wf_analyse(&input, NULL, &analysis, &trace, &(struct wf_summary){ 0 }));
	fclose(out);
	assert_string_equal(told, "slow 0/0, slow 64/150, slow 128/150, over 0/0, text");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_view_reports_its_work_and_is_over_before_its_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
