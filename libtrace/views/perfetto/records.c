#include <sched.h>

#include "libtrace/readers/perfetto/trace.pb-c.h"
#include "records.h"

#define EVENT_FIELD 2
#define IN_HARDIRQ 0x08
#define IN_SOFTIRQ 0x10
/* A trace has no priorities, and Perfetto would show a missing one as real-time. */
#define USUAL_PRIORITY 120

/* Perfetto reads the last two by the kernel's release. Before 4.14, or with none, they differ. */
static int64_t state_bits(const struct wf_trace *trace, char letter)
{
	static const char letters[] = "SDTtXZPI";
	const char *found = letter ? strchr(letters, letter) : NULL;

	if ((letter == 'P' || letter == 'I') &&
	    strverscmp(wf_trace_fact(trace, "kernel") ?: "0", "4.14") < 0)
		found = letters;
	return found ? 1 << (found - letters) : 0;
}

static void append(struct wf_buffer *bundle, const struct wf_event *event, struct current current,
		   Perfetto__Event record)
{
	record.has_time = record.has_tid = true;
	record.time = event->time;
	record.tid = event->tid;
	record.has_common_flags = current.context != WF_CONTEXT_UNKNOWN;
	record.common_flags = current.context == WF_CONTEXT_TASK      ? 0
			      : current.context == WF_CONTEXT_SOFTIRQ ? IN_SOFTIRQ
								      : IN_HARDIRQ;
	append_message(bundle, EVENT_FIELD, &record.base);
}

#define APPEND(member, type, name, ...) \
	append(bundle, event, current,  \
	       MESSAGE(Event, event, .member = &MESSAGE(type, name, __VA_ARGS__)))

/* Perfetto draws only the markers that have atrace's form. */
static void append_marker(struct wf_buffer *bundle, const struct wf_event *event,
			  struct current current, const char *text)
{
	bool is_atrace =
		*text && strchr("BECSFIGHN", *text) && (text[1] == '|' || strcmp(text, "E") == 0);
	WF_SCOPED(wf_drop_memory)
	char *line =
		is_atrace ? wf_format("%s\n", text) : wf_format("I|%d|%s\n", current.pid, text);

	APPEND(print, Print, print, .buf = line);
}

static void append_handler(struct wf_buffer *bundle, const struct wf_event *event,
			   struct current current, char *name)
{
	bool enters = event->type == WF_EVENT_IRQ_ENTRY,
	     is_soft = event->detail == WF_HANDLER_SOFTIRQ;

	if (is_soft && enters)
		APPEND(softirq_entry, Softirq, softirq, WITH(vec, (uint32_t)event->other));
	else if (is_soft)
		APPEND(softirq_exit, Softirq, softirq, WITH(vec, (uint32_t)event->other));
	else if (enters)
		APPEND(irq_handler_entry, Handler, handler, WITH(irq, event->other), .name = name);
	else
		APPEND(irq_handler_exit, HandlerExit, handler_exit, WITH(irq, event->other),
		       WITH(ret, 1));
}

void append_record(struct wf_buffer *bundle, const struct wf_trace *trace,
		   const struct wf_event *event, struct current current)
{
	WF_SCOPED(wf_drop_memory) char *name = wf_text_clean(wf_trace_text(trace, current.name));
	WF_SCOPED(wf_drop_memory)
	char *other = wf_text_clean(wf_trace_text(trace, event->other_name));

	if (!name || !other)
		return;
	switch (event->type) {
	case WF_EVENT_SWITCH:
		APPEND(sched_switch, Switch, switch, .prev_comm = name, WITH(prev_pid, event->tid),
		       WITH(prev_prio, USUAL_PRIORITY),
		       WITH(prev_state, state_bits(trace, (char)event->detail)), .next_comm = other,
		       WITH(next_pid, event->other), WITH(next_prio, USUAL_PRIORITY));
		break;
	case WF_EVENT_WAKING:
		APPEND(sched_waking, Thread, thread, .comm = other, WITH(pid, event->other));
		break;
	case WF_EVENT_WAKEUP:
		APPEND(sched_wakeup, Thread, thread, .comm = other, WITH(pid, event->other));
		break;
	case WF_EVENT_IRQ_ENTRY:
	case WF_EVENT_IRQ_EXIT:
		append_handler(bundle, event, current, other);
		break;
	case WF_EVENT_FORK:
		APPEND(task_newtask, NewTask, new_task, WITH(pid, event->other), .comm = other,
		       WITH(clone_flags, event->flags & WF_FLAG_SAME_PROCESS ? CLONE_THREAD : 0));
		break;
	case WF_EVENT_RENAME:
		APPEND(task_rename, Rename, rename, WITH(pid, event->other ?: event->tid),
		       .newcomm = other);
		break;
	case WF_EVENT_EXEC:
		APPEND(sched_process_exec, Exec, exec, .filename = other, WITH(pid, event->tid),
		       WITH(old_pid, event->other));
		break;
	case WF_EVENT_EXIT:
		APPEND(sched_process_exit, Thread, thread, .comm = name, WITH(pid, event->tid));
		break;
	case WF_EVENT_MARKER:
		append_marker(bundle, event, current, other);
		break;
	default:
		break;
	}
}
