#include <netinet/tcp.h>
#include <sched.h>

#include <wakeflame/kernel.h>

#include "libtrace/events/kinds.h"
#include "tracepoints.h"

#define INTO_CGROUP (UINT64_C(1) << 33) /* a flag of clone3() */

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
	if (fields->values[2] & INTO_CGROUP)
		event->flags |= WF_FLAG_OWN_CGROUP;
}

/* The timer is a sample only if this function is the tick's, which the caller knows. */
static void decode_timer(const struct wf_fields *fields, struct wf_event *event)
{
	event->value = fields->values[1];
	event->more[0] = fields->values[2];
}

static void decode_value(const struct wf_fields *fields, struct wf_event *event)
{
	event->value = fields->values[1];
	event->other_name = (wf_name)fields->values[2];
}

static void ignore(const struct wf_fields *fields, struct wf_event *event)
{
	event->type = WF_EVENT_OTHER;
	event->other = 0;
	event->other_name = wf_trace_name(fields->trace, fields->tracepoint);
}

/* The kernel also reports the writers that it lets go on. */
static void decode_dirty_pause(const struct wf_fields *fields, struct wf_event *event)
{
	if ((int32_t)fields->values[1] <= 0)
		ignore(fields, event);
}

static void decode_segment(const struct wf_fields *fields, struct wf_event *event)
{
	event->name = (wf_name)fields->values[1];
	event->other_name = (wf_name)fields->values[3];
	event->value = wf_port_pair((uint16_t)fields->values[2], (uint16_t)fields->values[4]);
}

static void decode_socket_state(const struct wf_fields *fields, struct wf_event *event)
{
	const char *printed = wf_trace_text(fields->trace, (wf_name)fields->values[2]);

	if (fields->values[1] != TCP_LISTEN && strcmp(printed, "TCP_LISTEN") != 0)
		ignore(fields, event);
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

static void decode_remap(const struct wf_fields *fields, struct wf_event *event)
{
	event->value = fields->values[1];
	event->more[0] = fields->values[3];
	event->more[1] = fields->values[2];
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
	  { NULL, "?function", "?hrtimer" }, NULL },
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
	  { "dev", "$rwbs", "sector", "nr_sector" }, "%D %w %_) %d + %d" },
	{ "block", "block_rq_complete", WF_EVENT_BLOCK_DONE, 0, decode_block_request,
	  { "dev", "$rwbs", "sector", "nr_sector" }, "%D %w %_) %d + %d" },
	{ "block", "block_getrq", WF_EVENT_BLOCK_SUBMIT, 0, decode_block_request,
	  { "dev", "$rwbs", "sector", "nr_sector" }, "%D %w %d + %d" },
	{ "block", "block_bio_queue", WF_EVENT_BLOCK_SUBMIT, 0, decode_block_request,
	  { "dev", "$rwbs", "sector", "nr_sector" }, "%D %w %d + %d" },
	{ "block", "block_io_start", WF_EVENT_BLOCK_SUBMIT, 0, decode_block_request,
	  { "dev", "$rwbs", "sector", "nr_sector" }, "%D %w %_) %d + %d" },
	{ "block", "block_bio_remap", WF_EVENT_BLOCK_REMAP, 0, decode_remap,
	  { "dev", "sector", "old_dev", "old_sector" }, NULL },
	{ "kvm", "kvm_entry", WF_EVENT_GUEST_ENTRY, 0, NULL, { "?vcpu_id" }, NULL },
	{ "kvm", "kvm_exit", WF_EVENT_GUEST_EXIT, 0, NULL, { NULL }, NULL },
	{ WF_KPROBE_SYSTEM, WF_STEAL_PROBE_SUFFIX, WF_EVENT_STEAL_CLOCK, 0, decode_value,
	  { NULL, "ns" }, NULL },
	{ "workqueue", "workqueue_queue_work", WF_EVENT_WORK_QUEUED, 0, decode_value,
	  { NULL, "work" }, "%0work struct=%x" },
	{ "workqueue", "workqueue_execute_start", WF_EVENT_WORK_START, 0, decode_value,
	  { NULL, "work", "&function" }, "%0work struct %x: function %f" },
	{ "jbd2", "jbd2_start_commit", WF_EVENT_JOURNAL_COMMIT, 0, NULL, { "dev" }, "dev %D" },
	{ "writeback", "writeback_dirty_inode_enqueue", WF_EVENT_INODE_DIRTIED, 0, decode_value,
	  { "dev", "ino" }, "dev %D ino %d" },
	{ "writeback", "writeback_single_inode_start", WF_EVENT_INODE_WRITEBACK, 0, decode_value,
	  { NULL, "ino" }, "%0%_ ino=%d" },
	{ "writeback", "balance_dirty_pages", WF_EVENT_DIRTY_PAUSE, 0, decode_dirty_pause,
	  { NULL, "pause" }, "%0%_ pause=%d" },
	{ "vmscan", "mm_vmscan_direct_reclaim_begin", WF_EVENT_RECLAIM_START, 0, NULL, { NULL }, "" },
	{ "vmscan", "mm_vmscan_direct_reclaim_end", WF_EVENT_RECLAIM_END, 0, NULL, { NULL }, "" },
	{ "vmscan", "mm_vmscan_memcg_reclaim_begin", WF_EVENT_RECLAIM_START, 0, NULL, { NULL }, "" },
	{ "vmscan", "mm_vmscan_memcg_reclaim_end", WF_EVENT_RECLAIM_END, 0, NULL, { NULL }, "" },
	{ "tcp", "tcp_probe", WF_EVENT_TCP_SEGMENT, 0, decode_segment,
	  { NULL, "@saddr", "sport", "@daddr", "dport" }, "%0%_src=%a:%d dest=%a:%d" },
	{ "sock", "inet_sock_set_state", WF_EVENT_TCP_LISTEN, 0, decode_socket_state,
	  { "sport", "newstate" }, "%_ sport=%d%0%_ newstate=%w" },
	{ "net", "netif_rx", WF_EVENT_PACKET_SENT, 0, decode_value,
	  { NULL, "skbaddr" }, "%0%_ skbaddr=%x" },
	{ "net", "netif_receive_skb", WF_EVENT_PACKET_RECEIVED, 0, decode_value,
	  { NULL, "skbaddr" }, "%0%_ skbaddr=%x" },
	{ "cgroup", "cgroup_attach_task", WF_EVENT_CGROUP_ATTACH, 0, decode_named,
	  { "pid", "$dst_path" }, NULL },
	{ "syscalls", "sys_enter_close", WF_EVENT_CLOSE, 0, decode_value, { NULL, "fd" }, NULL },
	{ "syscalls", "sys_enter_dup2", WF_EVENT_CLOSE, 0, decode_value, { NULL, "newfd" }, NULL },
	{ "syscalls", "sys_enter_dup3", WF_EVENT_CLOSE, 0, decode_value, { NULL, "newfd" }, NULL },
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

bool wf_is_same_tracepoint(const char *one, const char *other)
{
	const char *colon = strchr(one, ':'), *others_colon = strchr(other, ':');

	if (colon && others_colon)
		return strcmp(one, other) == 0;
	return strcmp(colon ? colon + 1 : one, others_colon ? others_colon + 1 : other) == 0;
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
