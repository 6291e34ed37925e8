#include <sched.h>

#include <wakeflame/kernel.h>

#include "tracepoints.h"

static void decode_named(const struct wf_fields *fields, struct wf_event *event)
{
	event->other_name = (wf_name)fields->values[1];
}

/* Only the kernel's own format can turn a switch's state into a letter, so it stays in `value`. */
static void decode_pair(const struct wf_fields *fields, struct wf_event *event)
{
	event->other_name = (wf_name)fields->values[1];
	event->tid = (int32_t)fields->values[2];
	event->name = (wf_name)fields->values[3];
	event->value = fields->values[4];
}

static void decode_new_task(const struct wf_fields *fields, struct wf_event *event)
{
	event->other_name = (wf_name)fields->values[1];
	event->flags = fields->values[2] & CLONE_THREAD ? WF_FLAG_SAME_PROCESS : 0;
	if (event->flags && (fields->values[2] & CLONE_UNTRACED))
		event->flags |= WF_FLAG_KERNEL_THREAD;
}

/* The timer is a sample only if this function is the tick's, which the caller knows. */
static void decode_timer(const struct wf_fields *fields, struct wf_event *event)
{
	event->value = fields->values[1];
}

static void decode_softirq(const struct wf_fields *fields, struct wf_event *event)
{
	event->other_name = wf_kernel_softirq_name(fields->trace, (uint32_t)event->other);
}

static void decode_vector(const struct wf_fields *fields, struct wf_event *event)
{
	event->other_name = wf_kernel_vector_name(fields->trace, fields->tracepoint,
						  strlen(fields->tracepoint) - strlen("_entry"));
}

static void decode_block_request(const struct wf_fields *fields, struct wf_event *event)
{
	event->other_name = (wf_name)fields->values[1];
	event->value = fields->values[2];
	event->more[0] = fields->values[3];
}

/* clang-format off */
static const struct wf_decoder decoders[] = {
	{ "sched", "sched_switch", WF_EVENT_SWITCH, 0, decode_pair,
	  { "next_pid", "$next_comm", "prev_pid", "$prev_comm", "prev_state" }, NULL },
	{ "sched", "sched_waking", WF_EVENT_WAKING, 0, decode_named, { "pid", "$comm" }, NULL },
	{ "sched", "sched_wakeup", WF_EVENT_WAKEUP, 0, decode_named, { "pid", "$comm" }, NULL },
	{ "sched", "sched_wakeup_new", WF_EVENT_FORK, 0, decode_named, { "pid", "$comm" }, NULL },
	{ "sched", "sched_process_fork", WF_EVENT_FORK, 0, decode_pair,
	  { "child_pid", "$child_comm", "parent_pid", "$parent_comm" }, NULL },
	{ "task", "task_newtask", WF_EVENT_FORK, 0, decode_new_task,
	  { "pid", "$comm", "clone_flags" }, NULL },
	{ "sched", "sched_process_exec", WF_EVENT_EXEC, 0, decode_pair,
	  { "old_pid", "$filename", "pid" }, NULL },
	{ "task", "task_rename", WF_EVENT_RENAME, 0, decode_named, { "?pid", "$newcomm" }, NULL },
	{ "sched", "sched_process_exit", WF_EVENT_EXIT, 0, decode_pair,
	  { NULL, NULL, "pid", "$comm" }, NULL },
	{ "ftrace", "print", WF_EVENT_MARKER, 0, decode_named, { NULL, "$buf" }, NULL },
	{ "timer", "hrtimer_expire_entry", WF_EVENT_SAMPLE, 0, decode_timer,
	  { NULL, "?function" }, NULL },
	{ "irq", "irq_handler_entry", WF_EVENT_IRQ_ENTRY, WF_HANDLER_LINE, decode_named,
	  { "irq", "$name" }, "irq=%d name=%s" },
	{ "irq", "irq_handler_exit", WF_EVENT_IRQ_EXIT, WF_HANDLER_LINE, NULL,
	  { "irq" }, "irq=%d " },
	{ "irq", "softirq_entry", WF_EVENT_IRQ_ENTRY, WF_HANDLER_SOFTIRQ, decode_softirq,
	  { "vec" }, "vec=%d" },
	{ "irq", "softirq_exit", WF_EVENT_IRQ_EXIT, WF_HANDLER_SOFTIRQ, NULL, { "vec" }, "vec=%d" },
	{ "irq_vectors", "_entry", WF_EVENT_IRQ_ENTRY, WF_HANDLER_VECTOR, decode_vector,
	  { "vector" }, "vector=%d" },
	{ "irq_vectors", "_exit", WF_EVENT_IRQ_EXIT, WF_HANDLER_VECTOR, NULL,
	  { "vector" }, "vector=%d" },
	{ "block", "block_rq_issue", WF_EVENT_BLOCK_ISSUE, 0, decode_block_request,
	  { "dev", "$rwbs", "sector", "nr_sector" }, "%D %w %_(%_) %d + %d" },
};
/* clang-format on */

const struct wf_decoder *wf_decoder_of(const char *system, const char *name)
{
	for (const struct wf_decoder *decoder = decoders; decoder < decoders + WF_COUNT(decoders);
	     decoder++)
		if ((!system || strcmp(decoder->system, system) == 0) &&
		    (decoder->name[0] == '_' ? wf_ends_with(name, decoder->name)
					     : strcmp(name, decoder->name) == 0))
			return decoder;
	return NULL;
}

void wf_decode(const struct wf_decoder *decoder, const struct wf_fields *fields,
	       struct wf_event *event)
{
	event->type = decoder->type;
	event->detail = decoder->detail;
	event->other = (int32_t)fields->values[0];
	if (decoder->decode)
		decoder->decode(fields, event);
}
