#include <json-c/json.h>

#include <wakeflame/json.h>
#include <wakeflame/text.h>

#include "analyzer.h"

static const char *const text_facts[] = { "kernel",    "arch",	      "host",	 "hypervisor",
					  "xen_guest", "clock",	      "command", "tick",
					  "stacks",    "user_stacks", "budget",	 "dump",
					  "recorded",  "recorder" };

static struct json_object *describe_join(struct wf_pair *pair)
{
	const struct wf_alignment *alignment = &pair->alignment;
	struct json_object *json = json_object_new_object();

	wf_json_set_text(json, "domain", wf_domain_name(pair->neighbours.host, alignment->domain));
	wf_json_set(json, "offset_ns",
		    json_object_new_int64(wf_offset_at(alignment, alignment->knots.items->time)));
	wf_json_set(json, "bound_ns", json_object_new_uint64(pair->bound));
	wf_json_set(json, "median_bound_ns", json_object_new_uint64(pair->usual_bound));
	wf_json_set(json, "overlap_ns", json_object_new_uint64(pair->overlap));
	wf_json_set(json, "requests", json_object_new_uint64(alignment->of_requests.fits));
	wf_json_set(json, "runs", json_object_new_uint64(alignment->of_stays.fits));
	return json;
}

static void print_json(const struct trace_file *file)
{
	const struct wf_summary *summary = &file->summary;
	const struct {
		const char *key;
		uint64_t value;
	} numbers[] = {
		{ "events", summary->events },
		{ "switches", summary->switches },
		{ "wakings", summary->wakings },
		{ "samples", summary->samples },
		{ "interrupts", summary->handlers },
		{ "lost_events", summary->lost_events },
		{ "lost_user_stacks", wf_trace_lost_user_stacks(&file->trace) },
		{ "gaps", summary->gaps },
		{ "inversions", summary->inversions },
		{ "cpus", summary->cpus },
		{ "threads", summary->threads },
		{ "target_execs", summary->target_execs },
		{ "execs_with_arguments", summary->execs_with_arguments },
		{ "execs_with_subject", summary->execs_with_subject },
		{ "start_ns", summary->start },
		{ "duration_ns", summary->end - summary->start },
		{ "steal_ns", summary->steal_ns },
		{ "min_wait_ns", wf_trace_number(&file->trace, "min_wait_ns") },
		{ "tick_ns", wf_trace_number(&file->trace, "tick_ns") },
	};
	const struct wf_notes *warnings = &file->trace.warnings;
	struct json_object *json = json_object_new_object();

	wf_json_set_text(json, "format", file->input->name);
	for (size_t i = 0; i < WF_COUNT(numbers); i++)
		wf_json_set(json, numbers[i].key, json_object_new_uint64(numbers[i].value));
	for (size_t i = 0; i < WF_COUNT(text_facts); i++)
		wf_json_set_text(json, text_facts[i], wf_trace_fact(&file->trace, text_facts[i]));
	wf_json_set(json, "target_only", json_object_new_boolean(summary->target_only));
	wf_json_set(json, "truncated",
		    json_object_new_boolean(wf_trace_number(&file->trace, "truncated") != 0));
	if (file->host)
		wf_json_set(json, "joined", describe_join(&file->host->pair));
	wf_json_set(json, "warnings", wf_json_texts(warnings->items, warnings->count));
	wf_json_write(stdout, json, true);
}

static void print_row(const char *label, const char *value)
{
	if (!value)
		return;
	printf("%-12s ", label);
	wf_write_text(stdout, value);
	putchar('\n');
}

static void print_execs(const struct wf_summary *summary)
{
	char text[224];

	snprintf(text, sizeof(text),
		 "%s of the target, %s with their arguments, %s named by a file",
		 wf_count_text(summary->target_execs).text,
		 wf_count_text(summary->execs_with_arguments).text,
		 wf_count_text(summary->execs_with_subject).text);
	print_row("execs", summary->target_execs ? text : NULL);
}

static void print_table(const struct trace_file *file)
{
	const struct wf_summary *summary = &file->summary;

	print_row("format", file->input->name);
	for (size_t i = 0; i < WF_COUNT(text_facts); i++)
		print_row(text_facts[i], wf_trace_fact(&file->trace, text_facts[i]));
	print_row("scope", summary->target_only ? "the target only" : NULL);
	print_row("duration", wf_duration_text(summary->end - summary->start).text);
	print_row("cpus", wf_count_text(summary->cpus).text);
	print_row("threads", wf_count_text(summary->threads).text);
	print_execs(summary);
	print_row("events", wf_count_text(summary->events).text);
	print_row("switches", wf_count_text(summary->switches).text);
	print_row("wakings", wf_count_text(summary->wakings).text);
	print_row("samples", wf_count_text(summary->samples).text);
	print_row("interrupts", wf_count_text(summary->handlers).text);
	if (summary->steal_ns)
		print_row("steal", wf_duration_text(summary->steal_ns).text);
	print_row("joined", wf_trace_fact(&file->trace, "joined"));
	print_row("lost events", wf_count_text(summary->lost_events).text);
	print_row("truncated", wf_trace_number(&file->trace, "truncated") ? "yes" : "no");
}

static struct wf_error *describe(trace_paths paths, const struct reading_settings *settings,
				 bool json)
{
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };

	WF_TRY(trace_file_open(&file, paths, settings));
	WF_TRY(trace_file_read(&file, NULL));
	cli_warn_all(&file.trace.warnings);
	(json ? print_json : print_table)(&file);
	return wf_memory_check();
}

int run_info(int argc, char **argv)
{
	static const struct cli_command command = { "wakeflame info", "FILE",
						    "Says what a trace holds.", "--json trace.wft",
						    false };
	static const struct cli_option options[] = {
		{ "json", 0, NULL, "print JSON", cli_set_true, 0 },
		{ 0 },
	};
	bool json = false;
	struct reading_settings settings = { 0 };
	const struct cli_group groups[] = { { "Options", options, &json },
					    { NULL, host_options, &settings },
					    { 0 } };
	struct cli_operands files = cli_parse(&command, groups, argc, argv);
	WF_SCOPED(traces_free) struct traces traces = { 0 };
	trace_paths paths = one_trace(&command, files, &traces);

	host_options_check(&command, &settings, files.count);
	return cli_finish(describe(paths, &settings, json));
}
