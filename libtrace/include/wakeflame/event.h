/* The facts that every input produces. Nothing after the input knows where they came from. */
#ifndef WAKEFLAME_EVENT_H
#define WAKEFLAME_EVENT_H

#include <wakeflame/error.h>

/* Ids into the tables of a struct wf_trace. Zero is the empty name and the empty stack. */
typedef uint32_t wf_name;
typedef uint32_t wf_stack;

#define WF_NO_CPU (-1)
#define WF_MAX_CPUS 8192

static inline struct wf_error *wf_too_many_cpus(void)
{
	return wf_fail(WF_ERR_LIMIT, "it has more than %d CPUs, which is the limit", WF_MAX_CPUS);
}

static inline struct wf_error *wf_too_deep(int limit)
{
	return wf_fail(WF_ERR_LIMIT, "it has a stack of more than %d frames, which is the limit",
		       limit);
}

/* The numbers of the enums here are part of the .wft format; docs/format.md lists the fields. */
enum wf_event_type {
	WF_EVENT_OTHER = 0,
	WF_EVENT_SWITCH = 1,
	WF_EVENT_WAKING = 2,
	WF_EVENT_SAMPLE = 3,
	WF_EVENT_IRQ_ENTRY = 4,
	WF_EVENT_IRQ_EXIT = 5,
	WF_EVENT_FORK = 6,
	WF_EVENT_EXEC = 7,
	WF_EVENT_RENAME = 8,
	WF_EVENT_EXIT = 9,
	WF_EVENT_MARKER = 10,
	WF_EVENT_WAKEUP = 11,
	WF_EVENT_BLOCK_ISSUE = 12,
	WF_EVENT_BLOCK_SUBMIT = 13,
	WF_EVENT_BLOCK_DONE = 14,
	WF_EVENT_WORK_QUEUED = 15,
	WF_EVENT_WORK_START = 16,
	WF_EVENT_JOURNAL_COMMIT = 17,
	WF_EVENT_INODE_DIRTIED = 18,
	WF_EVENT_INODE_WRITEBACK = 19,
	WF_EVENT_DIRTY_PAUSE = 20,
	WF_EVENT_RECLAIM_START = 21,
	WF_EVENT_RECLAIM_END = 22,
	WF_EVENT_TCP_SEGMENT = 23,
	WF_EVENT_TCP_LISTEN = 24,
	WF_EVENT_PACKET_SENT = 25,
	WF_EVENT_PACKET_RECEIVED = 26,
	WF_EVENT_CGROUP_ATTACH = 27,
	WF_EVENT_QUOTA_TIMER = 28,
	WF_EVENT_CLOSE = 29,
	WF_EVENT_STEAL_CLOCK = 30,
	WF_EVENT_BLOCK_REMAP = 31,
	WF_EVENT_GUEST_ENTRY = 32,
	WF_EVENT_GUEST_EXIT = 33,

	/* These describe the recording; they are not records of the kernel. */
	WF_EVENT_FIRST_ANNOTATION = 64,
	WF_EVENT_EDGE = 64,
	WF_EVENT_GAP_START = 65,
	WF_EVENT_GAP_END = 66,
	WF_EVENT_LOSS = 67,
	WF_EVENT_THREAD = 68,
	WF_EVENT_TARGET = 69,
	WF_EVENT_STEAL = 70,
	WF_EVENT_CHANNEL = 71,
	WF_EVENT_SLEEPER = 72,
	WF_EVENT_ARGUMENTS = 73,
	WF_EVENT_RESOURCE = 74,
	WF_EVENT_DEVICE = 75,
	WF_EVENT_LISTENER = 76,
	WF_EVENT_CGROUP = 77,
	WF_EVENT_THROTTLED = 78,
	WF_EVENT_REFILL = 79,
	WF_EVENT_MEMORY_HIGH = 80,
	WF_EVENT_LATE_PACKET = 81,
	WF_EVENT_DOMAIN = 82,
	WF_EVENT_TSC = 83,
	WF_EVENT_SUMMED_WAIT = 84,
};

/* Which end of a connection a thread is at. */
enum wf_connection_end {
	WF_END_UNKNOWN = 0,
	WF_END_SERVES = 1, /* a listener, or what one accepted */
	WF_END_ASKS = 2,
};

/* What a wait can be for. A RESOURCE event has one of those up to WF_RESOURCE_UNIX. */
enum wf_resource_kind {
	WF_RESOURCE_NONE = 0,
	WF_RESOURCE_FILE = 1,
	WF_RESOURCE_MAPPED_FILE = 2,
	WF_RESOURCE_FUTEX = 3,
	WF_RESOURCE_TCP = 4,
	WF_RESOURCE_UDP = 5,
	WF_RESOURCE_UNIX = 6,
	WF_RESOURCE_DISK,
	WF_RESOURCE_JOURNAL,
	WF_RESOURCE_WORK,
};

enum wf_context {
	WF_CONTEXT_TASK = 0,
	WF_CONTEXT_SOFTIRQ = 1,
	WF_CONTEXT_HARDIRQ = 2,
	WF_CONTEXT_NMI = 3,
	WF_CONTEXT_UNKNOWN = 4, /* the input has no flags; the stack must tell */
};

enum wf_handler_kind {
	WF_HANDLER_LINE = 0,
	WF_HANDLER_VECTOR = 1,
	WF_HANDLER_SOFTIRQ = 2,
};

enum wf_event_flag {
	WF_FLAG_TICK = 1 << 0, /* SAMPLE, IRQ_ENTRY: a sample taken inside a timer interrupt */
	WF_FLAG_OWN_CGROUP = 1 << 0,   /* FORK: the child does not start in its parent's cgroup */
	WF_FLAG_SAME_PROCESS = 1 << 1, /* FORK: a new thread, not a new process */
	WF_FLAG_OWN_PACKET =
		1 << 1, /* WAKING without a stack: a softirq delivers what `tid` sent */
	WF_FLAG_KERNEL_THREAD = 1 << 2, /* THREAD; FORK: a worker that the kernel adds */
	WF_FLAG_FROM_NEXT_RUN = 1 << 3, /* TARGET: it is still waiting to be started */
	WF_FLAG_UNCOUNTED = 1 << 4,	/* GAP_START: the kernel did not say how many were lost */
	WF_FLAG_STACK_SKIPPED = 1 << 5, /* SWITCH, WAKING: to keep within a budget */
	WF_FLAG_FROM_EXEC = 1 << 6,	/* TARGET: until its exec, it runs the recorder's code */
	WF_FLAG_CALLERS_INFERRED =
		1 << 7, /* SWITCH, WAKING: the outer user frames are a like stack's */
};

#define WF_MORE_VALUES 2

/*
 * Has no padding, so that it can be a table's key. Numbers that differ from one event to the next,
 * such as a sector, belong in `value` and `more`, which a file stores in columns of their own.
 */
struct wf_event {
	uint64_t time; /* nanoseconds on the trace's clock */
	uint64_t value;
	int32_t cpu;
	int32_t tid;   /* the thread on the CPU; for THREAD and TARGET, the one described */
	int32_t other; /* the thread acted on, an interrupt's number, or a device */
	wf_name name;  /* of `tid`, where the input knows it; a few kinds have their own use */
	wf_name other_name;
	wf_stack stack;
	wf_stack user_stack;
	uint8_t type;
	uint8_t context;
	uint8_t detail; /* a state letter of ps, an enum wf_handler_kind or wf_resource_kind */
	uint8_t flags;
	uint64_t more[WF_MORE_VALUES];
};

static inline bool wf_event_is_record(const struct wf_event *event)
{
	return event->type < WF_EVENT_FIRST_ANNOTATION;
}

static inline bool wf_event_is_sample(const struct wf_event *event)
{
	return event->type == WF_EVENT_SAMPLE ||
	       (event->type == WF_EVENT_IRQ_ENTRY && (event->flags & WF_FLAG_TICK));
}

struct wf_event_sink {
	struct wf_error *(*event)(void *context, const struct wf_event *event);
	void *context;
};

#endif
