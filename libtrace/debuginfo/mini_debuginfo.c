/* MiniDebugInfo: Fedora and Android keep a stripped file's symbols inside it, packed with xz. */
#include <sys/mman.h>

#include <wakeflame/source.h>

#include "debuginfo.h"

#define READ_SIZE 65536

static struct wf_error *read_all(struct wf_source *source, struct wf_buffer *all)
{
	for (size_t got = READ_SIZE; got == READ_SIZE; all->count += got) {
		if (!wf_vec_reserve(all, all->count + READ_SIZE))
			return wf_out_of_memory();
		WF_TRY(wf_source_read(source, all->items + all->count, READ_SIZE, &got));
	}
	return wf_source_damage(source);
}

/* As a file, it gets the decoders that inputs have, and their limit on expansion. */
static struct wf_error *unpack(const struct wf_buffer *packed, struct wf_buffer *unpacked)
{
	WF_SCOPED(wf_drop_fd) int fd = memfd_create("symbols", MFD_CLOEXEC);
	struct wf_source *source;
	char path[32];

	if (fd < 0 || write(fd, packed->items, packed->count) != (ssize_t)packed->count)
		return wf_fail(WF_ERR_OS, "cannot copy it: %m");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	struct wf_error *error = wf_source_open(path, &source);

	if (!error)
		error = read_all(source, unpacked);
	wf_source_close(source);
	return error;
}

struct wf_error *wf_mini_debuginfo_open(const struct wf_binary *binary, struct wf_buffer *unpacked,
					struct wf_binary **symbols)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer packed = { 0 };

	*symbols = NULL;
	if (!wf_binary_packed_symbols(binary, &packed))
		return NULL;
	WF_TRY(unpack(&packed, unpacked));
	return wf_binary_open_image(unpacked->items, unpacked->count, symbols);
}
