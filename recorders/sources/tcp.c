/* The connection of each TCP segment, and the sender of each loopback packet. */
#include "recorder.h"
#include "recorders/proc/call_object.h"

#define STATE_LISTEN "10"

static const struct wf_optional_events groups[] = {
	{ "the peer whose data ends a wait",
	  "Linux 4.16 with CONFIG_INET",
	  .tracepoints = {
		  { "tcp", "tcp_probe", .stack = false },
		  { "sock", "inet_sock_set_state", .filter = "newstate == " STATE_LISTEN },
	  } },
	{ "the senders of loopback packets",
	  "CONFIG_NET",
	  .tracepoints = {
		  { "net", "netif_rx", .filter = "name == \"lo\"" },
		  { "net", "netif_receive_skb", .filter = "name == \"lo\"" },
	  } },
};

static struct wf_error *arm(const struct wf_recorder_setup *setup, void *state,
			    struct wf_tracepoints *wanted)
{
	if (setup->has_sched)
		wf_proc_listeners(setup->options->pid ? setup->options->pid : getpid(), state);
	return NULL;
}

/* Those that came later have events of the kernel. */
static void poll(void *state, bool is_last, struct wf_annotations *found)
{
	struct wf_pids *ports = state;

	wf_vec_for_each(port, ports)
		wf_vec_push(found, (struct wf_event){ .type = WF_EVENT_LISTENER, .other = *port });
	wf_pids_free(ports);
}

static void destroy(void *state)
{
	wf_pids_free(state);
}

const struct wf_recorder wf_recorder_tcp = {
	.name = "tcp",
	.groups = groups,
	.group_count = WF_COUNT(groups),
	.state_size = sizeof(struct wf_pids),
	.arm = arm,
	.poll = poll,
	.destroy = destroy,
};
