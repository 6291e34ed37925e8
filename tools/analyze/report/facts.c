#include "report.h"

static void add_fact(struct html_page *page, char *key, const char *value)
{
	struct wf_fact fact = { key, value ? wf_strdup(value) : NULL };

	if (fact.value && !wf_vec_push(&page->facts, fact))
		free(fact.value);
}

void report_describe_machine(struct html_page *page, const struct trace_file *file,
			     bool shows_arguments)
{
	const struct wf_trace *trace = &file->trace;
	const struct wf_summary *summary = &file->summary;
	uint64_t duration = summary->end - summary->start;
	WF_SCOPED(wf_drop_memory)
	char *command = wf_trace_command(trace, shows_arguments);
	uint64_t shown = page->scale->end - page->scale->origin;
	char steal[96], part[128];

	snprintf(steal, sizeof(steal), "%s (%.1f%% of the CPUs' time)",
		 wf_duration_text(summary->steal_ns).text,
		 wf_percent(summary->steal_ns, duration * summary->cpus));
	snprintf(part, sizeof(part), "%s shown, of %s", wf_duration_text(shown).text,
		 wf_duration_text(duration).text);
	add_fact(page, "Host", wf_trace_fact(trace, "host"));
	add_fact(page, "Kernel", wf_trace_fact(trace, "kernel"));
	add_fact(page, "Hypervisor", wf_trace_fact(trace, "hypervisor"));
	add_fact(page, "Guest", wf_trace_fact(trace, "xen_guest"));
	add_fact(page, "Joined to its host", wf_trace_fact(trace, "joined"));
	add_fact(page, "CPUs", wf_count_text(summary->cpus).text);
	add_fact(page, "Duration",
		 page->filters && shown < duration ? part : wf_duration_text(duration).text);
	add_fact(page, "Steal",
		 summary->steal_ns		    ? steal
		 : wf_trace_fact(trace, "recorder") ? "none seen"
						    : "not recorded");
	add_fact(page, "Lost events",
		 summary->lost_events ? wf_count_text(summary->lost_events).text
		 : summary->gaps      ? "some"
				      : "none");
	add_fact(page, "Recorded", wf_trace_fact(trace, "recorded"));
	add_fact(page, "Command", command);
	add_fact(page, "Dump", wf_trace_fact(trace, "dump"));
}

void report_free_facts(struct html_page *page)
{
	wf_vec_for_each(fact, &page->facts)
		free(fact->value);
	wf_vec_free(&page->facts);
}
