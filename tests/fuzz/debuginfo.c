/* What the analyzer reads from binaries and debug files. */
#include "debuginfo.h"

#include "libtrace/debuginfo/debuginfo.h"

#define PROBES 48
#define PROBE_STEP 4

/* The stubs lie just before the code. */
static uint64_t probe(const struct wf_binary *binary, uint64_t number)
{
	return wf_binary_text_address(binary) + (number - PROBES / 2) * PROBE_STEP;
}

static void read_functions(struct wf_binary *binary)
{
	struct wf_function_name name;

	for (uint64_t i = 0; binary && i < PROBES; i++)
		wf_binary_function(binary, probe(binary, i), &name);
}

static void read_dwarf(const struct wf_binary *binary)
{
	WF_SCOPED(wf_trace_free) struct wf_trace trace = { 0 };
	struct debug_data *data = wf_dwarf_open(wf_binary_fd(binary), "input", &trace);
	struct frame_list frames = { 0 };

	if (!data)
		return;
	wf_dwarf_shared_file(data, &(struct wf_build_id){ 0 });
	for (uint64_t i = 0; i < PROBES; i++)
		wf_dwarf_frames(data, probe(binary, i), &frames);
	wf_vec_free(&frames);
	wf_dwarf_free(data);
}

void read_debug_file(int fd)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer unpacked = { 0 };
	struct wf_binary *binary, *symbols;
	struct wf_function_name name;

	wf_error_free(wf_binary_open(dup(fd), &binary));
	if (!binary)
		return;
	read_functions(binary);
	wf_binary_debug_link(binary, &name, &(uint32_t){ 0 });
	wf_error_free(wf_mini_debuginfo_open(binary, &unpacked, &symbols));
	read_functions(symbols);
	wf_binary_free(symbols);
	read_dwarf(binary);
	wf_binary_free(binary);
}

void read_mangled_name(const uint8_t *data, size_t size)
{
	WF_SCOPED(wf_trace_free) struct wf_trace trace = { 0 };

	wf_demangle(&trace, wf_trace_name_bytes(&trace, (const char *)data, size));
}
