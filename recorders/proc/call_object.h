/* Finds what a sleeping thread's call is on. Any of it can wait for that process's locks. */
#ifndef WF_PROC_CALL_OBJECT_H
#define WF_PROC_CALL_OBJECT_H

#include <netinet/in.h>

#include "procfs.h"

/* What the thread's kernel stack has shown, if that is known. */
enum wf_call_hint {
	WF_HINT_NONE,
	WF_HINT_DESCRIPTOR,
	WF_HINT_FUTEX,
};

struct wf_call_object {
	bool was_asleep;
	bool is_in_fault;
	uint64_t ip;
	struct wf_buffer mappings; /* in a fault, the text of its maps file; the caller frees it */
	int descriptor;		   /* or -1 */
	/* The rest is as in a RESOURCE event. */
	enum wf_resource_kind kind;
	char *name; /* or NULL; the caller frees it */
	char local[INET6_ADDRSTRLEN];
	uint64_t number;
};

struct wf_call_object wf_proc_call_object(int32_t pid, int32_t tid, enum wf_call_hint hint);

/* sockets.c */
/* Why sockets cannot be named here, or NULL if they can. */
const char *wf_proc_socket_obstacle(void);
void wf_proc_describe_socket(int32_t pid, uint64_t inode, struct wf_call_object *object);
/* Appends the TCP ports that are listened on in that process's network namespace. */
void wf_proc_listeners(int32_t pid, struct wf_pids *ports);
void wf_parse_listeners(FILE *table, struct wf_pids *ports);
/* Whether the text of /proc/cgroups shows any of net_cls or net_prio below the root. */
bool wf_parse_network_cgroups(char *text);

#endif
