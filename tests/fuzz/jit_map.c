/*
 * A perf map that changes while it is followed. The input is pieces with a NUL between them. A
 * piece's first byte says what is done with the rest, which starts with an address to ask for.
 */
#include "jit_map.h"

#include "libtrace/events/late_names.h"
#include "libtrace/unwind/jit.h"

#define MOST_PIECES 64

enum action {
	APPEND,
	REWRITE,
	OVERWRITE, /* without emptying the file first */
	ACTIONS,
};

struct writer {
	struct wf_code_provider provider;
	int fd;
	uint64_t now;
};

static bool find_home(struct wf_code_provider *provider, struct wf_jit_home *home)
{
	return true;
}

static int open_map(struct wf_code_provider *provider, const struct wf_jit_home *home)
{
	return dup(((struct writer *)provider)->fd);
}

static uint64_t now(struct wf_code_provider *provider)
{
	return ((struct writer *)provider)->now;
}

static void change_map(int fd, enum action action, const char *text)
{
	off_t place = action == APPEND ? lseek(fd, 0, SEEK_END) : 0;

	if ((action == REWRITE && ftruncate(fd, 0) < 0) ||
	    pwrite(fd, text, strlen(text), place) < 0)
		abort();
}

void follow_jit_map(int fd, const uint8_t *data, size_t size)
{
	struct writer writer = {
		{ .find_jit_home = find_home, .open_jit_map = open_map, .now = now }, fd, 0
	};
	WF_SCOPED(wf_jits_free) struct wf_jits jits = { .provider = &writer.provider };
	WF_SCOPED(wf_trace_free) struct wf_trace trace = { 0 };
	WF_SCOPED(wf_drop_memory) char *pieces = wf_alloc(size + 2, 1);
	struct wf_jit *jit = wf_jit_new(1, NULL, 0);
	struct wf_late_names late = { 0 };
	char *piece = memcpy(pieces, data, size);

	change_map(fd, REWRITE, "");
	for (int i = 0; i < MOST_PIECES && piece < pieces + size; i++) {
		uint8_t choice = (uint8_t)*piece++;
		uint64_t address = strtoull(piece, NULL, 16);

		writer.now += WF_SECOND;
		wf_jit_locate(&jits, jit, &trace, address, writer.now, 0);
		change_map(fd, choice % ACTIONS, piece);
		writer.now += WF_SECOND;
		wf_jit_version(&jits, jit, writer.now);
		wf_jit_locate(&jits, jit, &trace, address + choice / 16,
			      writer.now - choice % 4 * WF_SECOND, 0);
		piece += strlen(piece) + 1;
	}
	wf_jits_finish(&jits, &trace.warnings);
	wf_late_names_read(&late, &trace,
			   wf_cursor_over(trace.late_names.items, trace.late_names.count));
	wf_table_free(&late.rows);
	wf_jit_release(jit);
}
