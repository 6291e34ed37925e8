#include <limits.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "call_object.h"

#define SOCKET_PREFIX "socket:["

static const long descriptor_calls[] = {
	SYS_read,
	SYS_write,
	SYS_readv,
	SYS_writev,
	SYS_pread64,
	SYS_pwrite64,
	SYS_preadv,
	SYS_pwritev,
	SYS_preadv2,
	SYS_pwritev2,
	SYS_fsync,
	SYS_fdatasync,
	SYS_fallocate,
	SYS_ftruncate,
	SYS_flock,
	SYS_fcntl,
	SYS_ioctl,
	SYS_getdents64,
	SYS_readahead,
	SYS_accept4,
	SYS_connect,
	SYS_recvfrom,
	SYS_recvmsg,
	SYS_recvmmsg,
	SYS_sendto,
	SYS_sendmsg,
	SYS_sendmmsg,
#ifdef SYS_accept
	SYS_accept,
#endif
#ifdef SYS_fcntl64
	SYS_fcntl64,
#endif
#ifdef SYS_sync_file_range
	SYS_sync_file_range,
#endif
#ifdef SYS_fadvise64
	SYS_fadvise64,
#endif
};

static const long poll_calls[] = {
	SYS_ppoll,
#ifdef SYS_poll
	SYS_poll,
#endif
};

static bool is_among(long number, const long *numbers, size_t count)
{
	while (count && numbers[count - 1] != number)
		count--;
	return count;
}

/* -1 unless the poll is of a single descriptor. */
static int polled_descriptor(int32_t tid, const struct wf_proc_call *call)
{
	struct pollfd polled = { .fd = -1 };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
	struct iovec remote = { (void *)(uintptr_t)call->arguments[0], sizeof(polled) };

	if ((uint32_t)call->arguments[1] == 1)
		process_vm_readv(tid, &(struct iovec){ &polled, sizeof(polled) }, 1, &remote, 1, 0);
	return polled.fd;
}

static void describe_descriptor(int32_t pid, int32_t tid, struct wf_call_object *object)
{
	char link[64], target[PATH_MAX];

	snprintf(link, sizeof(link), "/proc/%d/task/%d/fd/%d", pid, tid, object->descriptor);

	ssize_t length = readlink(link, target, sizeof(target));

	if (length <= 0 || length == sizeof(target))
		return;
	target[length] = '\0';
	if (*target == '/' && (object->name = strdup(target)))
		object->kind = WF_RESOURCE_FILE;
	else if (wf_starts_with(target, SOCKET_PREFIX))
		wf_proc_describe_socket(pid, strtoull(target + strlen(SOCKET_PREFIX), NULL, 10),
					object);
}

struct wf_call_object wf_proc_call_object(int32_t pid, int32_t tid, enum wf_call_hint hint)
{
	struct wf_call_object object = { .descriptor = -1 };
	struct wf_proc_call call;
	char text[256];

	wf_read_text(text, sizeof(text), "/proc/%d/task/%d/syscall", pid, tid);
	object.was_asleep = wf_parse_call(text, &call);
	object.is_in_fault = object.was_asleep && call.number < 0;
	object.ip = call.ip;
	if (object.is_in_fault) {
		snprintf(text, sizeof(text), "/proc/%d/task/%d/maps", pid, tid);
		wf_read_whole(text, &object.mappings);
	}
	if (!object.was_asleep || object.is_in_fault)
		return object;

	/* A 32-bit program on a 64-bit kernel has other numbers for its calls. */
	bool has_our_numbers = (call.sp > UINT32_MAX) == (sizeof(long) > sizeof(uint32_t));

	if (hint == WF_HINT_FUTEX || (has_our_numbers && call.number == SYS_futex)) {
		object.kind = WF_RESOURCE_FUTEX;
		object.number = call.arguments[0];
	} else if (has_our_numbers
			   ? is_among(call.number, descriptor_calls, WF_COUNT(descriptor_calls))
			   : hint == WF_HINT_DESCRIPTOR) {
		object.descriptor = (int)call.arguments[0];
	} else if (has_our_numbers && is_among(call.number, poll_calls, WF_COUNT(poll_calls))) {
		object.descriptor = polled_descriptor(tid, &call);
	}
	if (object.descriptor >= 0)
		describe_descriptor(pid, tid, &object);
	return object;
}
