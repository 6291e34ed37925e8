#include <inttypes.h>

#include <wakeflame/text.h>

#include "analyzer.h"
#include "libtrace/events/kinds.h"

static void print_name(const struct wf_trace *trace, const char *label, wf_name name)
{
	if (!label || !name)
		return;
	printf(" %s=", label);
	wf_write_json(stdout, wf_trace_text(trace, name));
}

static void print_stack(struct wf_trace *trace, wf_stack stack, const char *prefix)
{
	for (; stack; stack = wf_stack_caller(trace, stack)) {
		printf("\t%s%016" PRIx64 " ", prefix, wf_stack_top(trace, stack)->key.address);
		wf_write_text(stdout, wf_trace_text(trace, wf_stack_label(trace, stack)));
		putchar('\n');
	}
}

static void print_detail(const struct wf_event *event)
{
	static const char *const kinds[] = { "line", "vector", "softirq" };
	static const char *const objects[] = { "?",   "file", "mapped_file", "futex",
					       "tcp", "udp",  "unix" };

	if (wf_event_kind(event->type)->traits & WF_KIND_IS_HANDLER)
		printf(" kind=%s", event->detail < WF_COUNT(kinds) ? kinds[event->detail] : "?");
	else if (event->type == WF_EVENT_RESOURCE)
		printf(" kind=%s",
		       event->detail < WF_COUNT(objects) ? objects[event->detail] : "?");
	else if (event->detail >= 'A' && event->detail <= 'z')
		printf(" state=%c", event->detail);
	if (event->type == WF_EVENT_IRQ_ENTRY && wf_event_is_sample(event))
		fputs(" sample", stdout);
	if (event->flags & WF_FLAG_STACK_SKIPPED)
		fputs(" stack_skipped", stdout);
	if (event->flags & WF_FLAG_CALLERS_INFERRED)
		fputs(" callers_inferred", stdout);
}

static void print_value(const char *label, uint64_t value)
{
	if (label)
		printf(" %s=%" PRIu64, label, value);
}

static void print_fields(const struct wf_trace *trace, const struct wf_event_kind *kind,
			 const struct wf_event *event)
{
	if (kind->traits & WF_KIND_ON_DEVICE)
		printf(" %s=%u:%u", kind->other, wf_device_major(event->other),
		       wf_device_minor(event->other));
	else if (kind->other)
		printf(" %s=%d", kind->other, event->other);
	print_name(trace, kind->other_name, event->other_name);
	if (!(kind->traits & WF_KIND_HAS_ADDRESS))
		print_value(kind->value, event->value);
	else if (event->value)
		printf(" %s=%#" PRIx64, kind->value, event->value);
	for (int i = 0; i < WF_MORE_VALUES; i++)
		print_value(kind->more[i], event->more[i]);
}

static struct wf_error *print_event(void *context, const struct wf_event *event)
{
	static const char *const contexts[] = { "task", "softirq", "hardirq", "nmi", "?" };
	static const struct wf_event_kind unknown = { "unknown", .other = "other", "other_name",
						      "value" };
	struct wf_trace *trace = context;
	const struct wf_event_kind *kind =
		wf_event_kind(event->type)->name ? wf_event_kind(event->type) : &unknown;

	printf("%" PRIu64 ".%09" PRIu64, event->time / WF_SECOND, event->time % WF_SECOND);
	if (event->cpu == WF_NO_CPU)
		fputs(" [---]", stdout);
	else
		printf(" [%03d]", event->cpu);
	printf(" %-7s %s", wf_event_is_record(event) ? contexts[event->context] : "-", kind->name);
	if (wf_event_is_record(event) || event->tid)
		printf(" tid=%d", event->tid);
	print_name(trace, kind->own_name ? kind->own_name : "name", event->name);
	print_detail(event);
	print_fields(trace, kind, event);
	putchar('\n');
	print_stack(trace, event->stack, "");
	print_stack(trace, event->user_stack, "user ");
	return ferror(stdout) ? cli_flush_output() : NULL;
}

static struct wf_error *dump(const char *path)
{
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };

	WF_TRY(trace_file_open(&file, ONE_FILE(path), NULL));
	if (isatty(STDOUT_FILENO))
		wf_source_on_progress(file.source, NULL, NULL);
	WF_TRY(trace_file_read(&file, &(struct wf_event_sink){ print_event, &file.trace }));
	cli_warn_all(&file.trace.warnings);
	return NULL;
}

int run_dump(int argc, char **argv)
{
	static const struct cli_command command = {
		"wakeflame dump", "FILE",
		"Prints every event in order, with its stack innermost first.", "trace.wft | less",
		false
	};
	struct cli_operands files = cli_parse(&command, NULL, argc, argv);

	cli_expect_operands(&command, files, 1);
	return cli_finish(dump(files.items[0]));
}
