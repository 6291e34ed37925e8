/* Compares a process's memory with given bytes. Reading it can wait for that process's locks. */
#include <fcntl.h>

#include "live_code.h"
#include "recorders/proc/chore.h"

#define PATIENCE (100 * WF_MS)

struct reading {
	struct wf_chore chore;
	int32_t pid;
	uint64_t address;
	size_t size;
	bool is_whole;
	uint8_t bytes[];
};

static void read_memory(struct wf_chore *chore)
{
	struct reading *reading = (struct reading *)chore;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/mem", reading->pid);

	WF_SCOPED(wf_drop_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

	reading->is_whole = fd >= 0 && pread(fd, reading->bytes, reading->size,
					     (off_t)reading->address) == (ssize_t)reading->size;
}

static void discard(struct wf_chore *chore)
{
	free(chore);
}

bool wf_live_has_bytes(struct wf_code_provider *provider, int32_t pid, uint64_t address,
		       const void *bytes, size_t size)
{
	struct reading *reading = wf_alloc(1, sizeof(*reading) + size);

	if (!reading)
		return false;
	*reading = (struct reading){
		{ read_memory, discard, (uint64_t)pid, PATIENCE }, pid, address, size, false
	};
	if (!wf_chore_run(&reading->chore))
		return false;

	bool is_equal = reading->is_whole && memcmp(reading->bytes, bytes, size) == 0;

	free(reading);
	return is_equal;
}
