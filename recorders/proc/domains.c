#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "domains.h"
#include "procfs.h"

/* From Xen's io/xs_wire.h. The static recorder cannot have libxenstore. */
#define XS_DIRECTORY 1
#define XS_READ 2
#define XS_PAYLOAD_MAX 4096

#define PATIENCE_MS 500

struct message {
	struct {
		uint32_t type, request, transaction, length;
	} head;
	char payload[XS_PAYLOAD_MAX + 1];
};

static bool receive(int fd, void *data, size_t size)
{
	for (ssize_t got; size; size -= got, data = (char *)data + got)
		if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, PATIENCE_MS)) <=
			    0 ||
		    (got = read(fd, data, size)) <= 0)
			return false;
	return true;
}

/* Replaces the path in `message` by the answer, which is empty if xenstore has no such path. */
static bool ask(int fd, uint32_t type, struct message *message)
{
	message->head.type = type;
	message->head.length = (uint32_t)strlen(message->payload) + 1;
	if (write(fd, message, sizeof(message->head) + message->head.length) < 0 ||
	    !receive(fd, &message->head, sizeof(message->head)) ||
	    message->head.length > XS_PAYLOAD_MAX ||
	    !receive(fd, message->payload, message->head.length))
		return false;
	message->head.length = message->head.type == type ? message->head.length : 0;
	message->payload[message->head.length] = '\0';
	return true;
}

bool wf_xen_domains_walk(wf_domain_visitor visit, void *context)
{
	WF_SCOPED(wf_drop_fd) int fd = open("/dev/xen/xenbus", O_RDWR | O_CLOEXEC | O_NONBLOCK);
	struct message list = { .payload = "/local/domain" }, name = { 0 };

	if (fd < 0 || !ask(fd, XS_DIRECTORY, &list))
		return false;
	for (const char *id = list.payload; id < list.payload + list.head.length;
	     id += strlen(id) + 1) {
		struct wf_domain domain = { .id = (int32_t)strtol(id, NULL, 10) };

		snprintf(name.payload, sizeof(name.payload), "/local/domain/%d/name", domain.id);
		if (domain.id && !ask(fd, XS_READ, &name))
			return false;
		snprintf(domain.name, sizeof(domain.name), "%.63s", name.payload);
		if (domain.id && *domain.name)
			visit(context, &domain);
	}
	return true;
}

/* Such as "web", "guest=web,debug-threads=on" or "process=qemu-web,guest=web". */
static void parse_name(const char *value, struct wf_domain *domain)
{
	const char *key = strstr(value, "guest=");

	value = key ? key + strlen("guest=") : value;
	if (key || value[strcspn(value, ",=")] != '=')
		snprintf(domain->name, sizeof(domain->name), "%.*s", (int)strcspn(value, ","),
			 value);
}

void wf_parse_qemu_arguments(struct wf_cursor words, struct wf_domain *domain)
{
	while (wf_cursor_left(&words)) {
		const char *option = wf_cursor_string(&words);

		option += wf_starts_with(option, "--");
		if (strcmp(option, "-name") == 0)
			parse_name(wf_cursor_string(&words), domain);
		else if (strcmp(option, "-xen-domid") == 0)
			domain->id = (int32_t)strtol(wf_cursor_string(&words), NULL, 10);
	}
}

void wf_qemu_domains_walk(wf_domain_visitor visit, void *context)
{
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };
	WF_SCOPED(wf_buffer_free) struct wf_buffer words = { 0 };

	wf_proc_processes(&pids);
	wf_vec_for_each(pid, &pids) {
		struct wf_domain domain = { .pid = *pid };
		char program[32];

		if (!wf_read_text(program, sizeof(program), "/proc/%d/comm", *pid) ||
		    (!wf_starts_with(program, "qemu") && strcmp(program, "kvm") != 0) ||
		    !wf_proc_command_line(*pid, &words))
			continue;
		wf_parse_qemu_arguments(wf_cursor_over(words.items, words.count), &domain);
		if (*domain.name)
			visit(context, &domain);
	}
}
