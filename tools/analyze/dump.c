#include <inttypes.h>

#include <wakeflame/text.h>

#include "analyzer.h"

/* What each field of an event is called in the dump; NULL leaves it out. */
static const struct layout {
	const char *type, *other, *other_name, *value;
} layouts[] = {
	[WF_EVENT_OTHER] = { "other", NULL, "event", NULL },
	[WF_EVENT_SWITCH] = { "switch", "next", "next_name", NULL },
	[WF_EVENT_WAKING] = { "waking", "woken", "woken_name", NULL },
	[WF_EVENT_SAMPLE] = { "sample", NULL, NULL, NULL },
	[WF_EVENT_IRQ_ENTRY] = { "irq_entry", "number", "handler", NULL },
	[WF_EVENT_IRQ_EXIT] = { "irq_exit", "number", NULL, NULL },
	[WF_EVENT_FORK] = { "fork", "child", "child_name", NULL },
	[WF_EVENT_EXEC] = { "exec", "old_tid", "file", NULL },
	[WF_EVENT_RENAME] = { "rename", "renamed", "new_name", NULL },
	[WF_EVENT_EXIT] = { "exit", NULL, NULL, NULL },
	[WF_EVENT_MARKER] = { "marker", NULL, "text", NULL },
	[WF_EVENT_WAKEUP] = { "wakeup", "woken", "woken_name", NULL },
	[WF_EVENT_EDGE] = { "edge", NULL, NULL, NULL },
	[WF_EVENT_GAP_START] = { "gap_start", NULL, NULL, "lost" },
	[WF_EVENT_GAP_END] = { "gap_end", NULL, NULL, NULL },
	[WF_EVENT_LOSS] = { "loss", NULL, NULL, "lost" },
	[WF_EVENT_THREAD] = { "thread", "pid", NULL, NULL },
	[WF_EVENT_TARGET] = { "target", NULL, NULL, NULL },
	[WF_EVENT_STEAL] = { "steal", "vcpu", NULL, "ns" },
	[WF_EVENT_CHANNEL] = { "channel", "irq", "kind", NULL },
	[WF_EVENT_SLEEPER] = { "sleeper", NULL, NULL, NULL },
};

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

	if (event->type == WF_EVENT_IRQ_ENTRY || event->type == WF_EVENT_IRQ_EXIT)
		printf(" kind=%s", event->detail < WF_COUNT(kinds) ? kinds[event->detail] : "?");
	else if (event->detail >= 'A' && event->detail <= 'z')
		printf(" state=%c", event->detail);
	if (event->type == WF_EVENT_IRQ_ENTRY && wf_event_is_sample(event))
		fputs(" sample", stdout);
	if (event->flags & WF_FLAG_STACK_SKIPPED)
		fputs(" stack_skipped", stdout);
}

static struct wf_error *print_event(void *context, const struct wf_event *event)
{
	static const char *const contexts[] = { "task", "softirq", "hardirq", "nmi", "?" };
	static const struct layout unknown = { "unknown", "other", "other_name", "value" };
	struct wf_trace *trace = context;
	bool known = event->type < WF_COUNT(layouts) && layouts[event->type].type;
	const struct layout *layout = known ? &layouts[event->type] : &unknown;

	printf("%" PRIu64 ".%09" PRIu64, event->time / WF_SECOND, event->time % WF_SECOND);
	if (event->cpu == WF_NO_CPU)
		fputs(" [---]", stdout);
	else
		printf(" [%03d]", event->cpu);
	printf(" %-7s %s", wf_event_is_record(event) ? contexts[event->context] : "-",
	       layout->type);
	if (wf_event_is_record(event) || event->tid)
		printf(" tid=%d", event->tid);
	print_name(trace, "name", event->name);
	print_detail(event);
	if (layout->other)
		printf(" %s=%d", layout->other, event->other);
	print_name(trace, layout->other_name, event->other_name);
	if (layout->value)
		printf(" %s=%" PRIu64, layout->value, event->value);
	putchar('\n');
	print_stack(trace, event->stack, "");
	print_stack(trace, event->user_stack, "user ");
	return ferror(stdout) ? cli_flush_output() : NULL;
}

static struct wf_error *dump(const char *path)
{
	WF_SCOPED(trace_file_close) struct trace_file file = { 0 };

	WF_TRY(trace_file_open(&file, path, NULL));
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
