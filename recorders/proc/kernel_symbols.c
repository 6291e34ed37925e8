#include <fcntl.h>

#include "libtrace/events/kernel_frames.h"

#include "kernel_symbols.h"
#include "procfs.h"

#define KALLSYMS "/proc/kallsyms"
#define KCORE "/proc/kcore"

static uint64_t uevent_count(const struct wf_kernel_symbols *symbols)
{
	char text[24] = "";

	return pread(symbols->uevents_fd, text, sizeof(text) - 1, 0) > 0 ? strtoull(text, NULL, 10)
									 : 0;
}

/* Returns whether any is new. A line reads "NAME SIZE USES USERS STATE ADDRESS". */
static bool list_modules(struct wf_kernel_symbols *symbols)
{
	WF_SCOPED(wf_drop_stream) FILE *list = fopen("/proc/modules", "re");
	WF_SCOPED(wf_drop_memory) char *line = NULL;
	struct wf_pool before = symbols->modules;
	size_t known = before.blobs.count, capacity = 0;
	bool any_is_new = false;

	symbols->modules = (struct wf_pool){ 0 };
	while (list && getline(&line, &capacity, list) > 0) {
		char name[64], size[24], address[24], key[128];

		if (sscanf(line, "%63s %23s %*s %*s %*s %23s", name, size, address) != 3)
			continue;
		snprintf(key, sizeof(key), "%s %s %s", name, size, address);
		any_is_new |= wf_pool_intern(&before, key, strlen(key)) > known;
		wf_pool_intern(&symbols->modules, key, strlen(key));
	}
	wf_pool_free(&before);
	return any_is_new;
}

void wf_kernel_symbols_load(struct wf_kernel_symbols *symbols, struct wf_notes *warnings)
{
	symbols->uevents_fd = open("/sys/kernel/uevent_seqnum", O_RDONLY | O_CLOEXEC);
	symbols->is_loaded = true;
	symbols->uevents = uevent_count(symbols);
	list_modules(symbols);

	struct wf_error *error = wf_kallsyms_load(&symbols->table, KALLSYMS);

	if (error)
		wf_notes_add(warnings,
			     "%s, so frames are addresses; the kernel needs CONFIG_KALLSYMS",
			     error->message);
	else if (symbols->table.hidden)
		wf_notes_add(warnings, WF_HIDDEN_SYMBOLS_WARNING);
	wf_error_free(error);
}

/* Loading a module sends a uevent, and their count is far cheaper to read than the list. */
bool wf_kernel_symbols_refresh(struct wf_kernel_symbols *symbols, struct wf_notes *warnings)
{
	uint64_t uevents = uevent_count(symbols);

	if (uevents == symbols->uevents || !symbols->table.symbols.count)
		return false;
	symbols->uevents = uevents;
	if (!list_modules(symbols))
		return false;
	wf_hidden_calls_free(&symbols->hidden_calls);

	struct wf_error *error = wf_kallsyms_reload_modules(&symbols->table, KALLSYMS);

	if (error)
		wf_notes_add(warnings, "%s, so modules' frames are addresses", error->message);
	wf_error_free(error);
	return true;
}

wf_stack wf_kernel_symbols_add_callee(struct wf_kernel_symbols *symbols, struct wf_trace *trace,
				      wf_stack stack, const char *text)
{
	struct wf_location callee = { .address = wf_hidden_callee(&symbols->hidden_calls,
								  &symbols->table, KCORE, text) };

	if (!stack || !callee.address)
		return stack;
	wf_kallsyms_name(&symbols->table, trace, &callee, false);
	/* Where in that function the thread is, nothing shows. */
	callee.address = 0;
	return wf_trace_call(trace, stack, wf_trace_location(trace, &callee));
}

void wf_kernel_symbols_free(struct wf_kernel_symbols *symbols)
{
	if (symbols->is_loaded)
		wf_drop_fd(&symbols->uevents_fd);
	wf_hidden_calls_free(&symbols->hidden_calls);
	wf_pool_free(&symbols->modules);
	wf_kallsyms_free(&symbols->table);
}
