/* Asks a copy of a process's socket for its addresses. Listing all sockets takes far longer. */
#include <arpa/inet.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "call_object.h"
#include "libtrace/events/kinds.h"

#define LISTENING "0A"

union address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
	struct sockaddr_un local;
};

/* Its size is 0 if the socket has no such end. */
struct end {
	union address address;
	socklen_t size;
};

/* Whoever gets a copy of a socket moves it into their own cgroup of these controllers. */
bool wf_parse_network_cgroups(char *text)
{
	for (char *at = text; (at = strstr(at, "\nnet_"));) {
		long hierarchy = strtol(at + strcspn(at, "\t"), &at, 10);

		if (hierarchy && strtol(at, &at, 10) > 1)
			return true;
	}
	return false;
}

const char *wf_proc_socket_obstacle(void)
{
	char text[2048];

	if (syscall(SYS_pidfd_getfd, -1, 0, 0) < 0 && errno != EBADF)
		return "it needs pidfd_getfd() of Linux 5.6, and no seccomp rule against that";
	wf_read_text(text, sizeof(text), "/proc/cgroups");
	return wf_parse_network_cgroups(text)
		       ? "asking one would move it to another net_cls or net_prio cgroup"
		       : NULL;
}

static int copy_socket(int32_t pid, int descriptor, uint64_t inode)
{
	static _Thread_local enum {
		UNTRIED,
		POSSIBLE,
		IMPOSSIBLE
	} copying;

	if (copying == UNTRIED)
		copying = wf_proc_socket_obstacle() ? IMPOSSIBLE : POSSIBLE;

	WF_SCOPED(wf_drop_fd)
	int process = copying == POSSIBLE ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
	int copy = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, descriptor, 0);
	struct stat status;

	/* A thread can have descriptors of its own, and these are its leader's. */
	if (copy >= 0 &&
	    (fstat(copy, &status) < 0 || !S_ISSOCK(status.st_mode) || status.st_ino != inode))
		wf_drop_fd(&copy);
	return copy;
}

static bool has_name(const struct end *end)
{
	return end->size > offsetof(struct sockaddr_un, sun_path);
}

static void describe_unix(const struct end *local, const struct end *peer,
			  struct wf_call_object *object)
{
	/* An accepted socket has its listener's name, and its client seldom has any. */
	const struct end *named = has_name(local) ? local : peer;
	size_t length = has_name(named) ? WF_MIN(named->size, sizeof(named->address.local)) -
						  offsetof(struct sockaddr_un, sun_path)
					: 0;
	const char *path = named->address.local.sun_path;

	object->kind = WF_RESOURCE_UNIX;
	if (has_name(local) != has_name(peer))
		object->number = has_name(local) ? WF_END_SERVES : WF_END_ASKS;
	if (length)
		object->name = *path ? strndup(path, length)
				     : wf_format("@%.*s", (int)length - 1, path + 1);
}

static uint16_t host_and_port(const struct end *end, char host[INET6_ADDRSTRLEN])
{
	const union address *address = &end->address;
	bool is_ipv4 = address->any.sa_family == AF_INET;

	inet_ntop(address->any.sa_family,
		  is_ipv4 ? (const void *)&address->ipv4.sin_addr : &address->ipv6.sin6_addr, host,
		  INET6_ADDRSTRLEN);
	return ntohs(is_ipv4 ? address->ipv4.sin_port : address->ipv6.sin6_port);
}

static void describe_internet(int socket, const struct end *local, const struct end *peer,
			      struct wf_call_object *object)
{
	char host[INET6_ADDRSTRLEN];
	int protocol = 0;

	getsockopt(socket, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){ sizeof(protocol) });
	if (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP)
		return;
	object->kind = protocol == IPPROTO_TCP ? WF_RESOURCE_TCP : WF_RESOURCE_UDP;
	object->number = wf_port_pair(host_and_port(local, object->local),
				      peer->size ? host_and_port(peer, host) : 0);
	object->name = peer->size ? strdup(host) : NULL;
}

/* getpeername() refuses a connecting socket. SO_PEERNAME does not, but wants an exact size. */
static struct end peer_of(int socket, const struct end *local)
{
	struct end peer = { .size = sizeof(peer.address) };

	if (getpeername(socket, &peer.address.any, &peer.size) == 0)
		return peer;
	peer.size = local->size;
	if (local->address.any.sa_family == AF_UNIX ||
	    getsockopt(socket, SOL_SOCKET, SO_PEERNAME, &peer.address, &peer.size) < 0)
		peer.size = 0;
	return peer;
}

void wf_proc_describe_socket(int32_t pid, uint64_t inode, struct wf_call_object *object)
{
	WF_SCOPED(wf_drop_fd) int socket = copy_socket(pid, object->descriptor, inode);
	struct end local = { .size = sizeof(local.address) };

	if (socket < 0 || getsockname(socket, &local.address.any, &local.size) < 0)
		return;

	struct end peer = peer_of(socket, &local);

	if (local.address.any.sa_family == AF_UNIX)
		describe_unix(&local, &peer, object);
	else if (local.address.any.sa_family == AF_INET || local.address.any.sa_family == AF_INET6)
		describe_internet(socket, &local, &peer, object);
}

/* A line is "NUMBER: HOST:PORT HOST:PORT STATE ...", and the listeners' come first. */
void wf_parse_listeners(FILE *table, struct wf_pids *ports)
{
	char line[256], port[8], state[4];

	if (!fgets(line, sizeof(line), table))
		return;
	while (fgets(line, sizeof(line), table) &&
	       sscanf(line, "%*s %*[^:]:%7s %*s %3s", port, state) == 2 &&
	       strcmp(state, LISTENING) == 0)
		wf_vec_push(ports, (int32_t)strtol(port, NULL, 16));
}

static void add_listeners(int32_t pid, const char *file, struct wf_pids *ports)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/net/%s", pid, file);

	WF_SCOPED(wf_drop_stream) FILE *table = fopen(path, "re");

	if (table)
		wf_parse_listeners(table, ports);
}

void wf_proc_listeners(int32_t pid, struct wf_pids *ports)
{
	add_listeners(pid, "tcp", ports);
	add_listeners(pid, "tcp6", ports);
}
