/* libFuzzer's entry, for the parser that $WF_FUZZ_TARGET names. What is parsed is also drawn. */
#include <fcntl.h>
#include <sys/mman.h>
#include <zstd.h>

#include "libtrace/symbols/perf_map.h"

#include "debuginfo.h"
#include "jit_map.h"
#include "libtrace/machines/xentrace.h"
#include "libtrace/wft/format.h"
#include "recorder.h"
#include "tools/analyze/analyzer.h"

#define MAX_JOBS 16
#define PROBES 64
#define PATH_SIZE 32

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *target;
static FILE *nowhere;
static int input_fd, host_fd, xentrace_fd;
static char input_path[PATH_SIZE], host_path[PATH_SIZE], xentrace_path[PATH_SIZE];

static void store(int fd, const void *data, size_t size)
{
	if (ftruncate(fd, 0) < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
}

static void draw(struct wf_profile *profile, size_t choice)
{
	static const char *const formats[] = { "top", "folded", "svg", "dot", "pprof", "html" };
	const struct wf_output *output =
		wf_find_output(&builtin_plugins, formats[choice % WF_COUNT(formats)]);
	struct wf_output_options options = { .width = 1200, .min_width = 0.1, .nodes = 80 };
	struct wf_error *error = wf_profile_finish(profile, choice % 2 ? 1 : WF_US);

	wf_error_free(error ? error : output->write(profile, &options, nowhere));
}

static void analyse(const struct wf_input *input, struct wf_source *source, struct wf_pair *pair,
		    size_t choice)
{
	WF_SCOPED(wf_trace_free) struct wf_trace trace = { 0 };
	WF_SCOPED(wf_drop_memory)
	struct wf_profile *profiles = wf_alloc(MAX_JOBS, sizeof(*profiles));
	struct wf_series series[MAX_JOBS] = { 0 };
	WF_SCOPED(wf_drop_memory) struct wf_job *jobs = wf_alloc(MAX_JOBS, sizeof(*jobs));
	struct wf_timescale scale = { 0 };
	struct wf_filter filter = { 0 };
	struct wf_analysis analysis = {
		.symbols.sysroot = "/nonexistent", .filter = &filter, .pair = pair, .jobs = jobs
	};
	struct wf_summary summary;

	analysis.input.event = choice % 5 ? NULL : "sched_switch";
	WF_SCOPED(wf_diagnosis_free) struct wf_diagnosis diagnosis = { .lanes = nowhere };

	for (const struct wf_view *const *view = builtin_plugins.views; *view; view++) {
		size_t i = analysis.job_count++;

		profiles[i].title = "";
		series[i].scale = &scale;
		jobs[i] = (struct wf_job){ .view = *view,
					   .options = { .unit = WF_UNIT_NS,
							.depth = WF_DEFAULT_CHAIN_DEPTH,
							.json = choice % 2,
							.max_lines = choice % 3 * 8,
							.grouping = choice % (WF_BY_POOL + 1) },
					   .profile = &profiles[i],
					   .text = nowhere,
					   .series = choice % 7 ? NULL : &series[i],
					   .optional = true };
		if (jobs[i].series && strcmp((*view)->name, "why") == 0)
			jobs[i].data = &diagnosis;
	}

	struct wf_error *error = wf_analyse(input, source, &analysis, &trace, &summary);

	for (size_t i = 0; i < analysis.job_count; i++) {
		if (!error && !jobs[i].series && i % 4 == choice % 4)
			draw(&profiles[i], choice + i);
		wf_profile_free(&profiles[i]);
		wf_series_free(&series[i]);
	}
	wf_error_free(error);
}

static void read_with(const struct wf_input *input, struct wf_pair *pair, size_t choice)
{
	WF_SCOPED(wf_profile_free) struct wf_profile profile = { .title = "" };
	struct wf_source *source;
	struct wf_error *error = wf_source_open(input_path, &source);

	if (!error && !input)
		error = wf_find_input(&builtin_plugins, source, &input);
	if (!error && input->recognises(wf_source_head(source))) {
		if (input->read_events)
			analyse(input, source, pair, choice);
		else if (!(error = wf_load_profile(input, source, &(struct wf_input_options){ 0 },
						   &profile)))
			draw(&profile, choice);
	}
	wf_error_free(error);
	wf_source_close(source);
}

/* No mutation would get past the checksums, so the data is the chunks' contents, each counted. */
static void store_as_wft(int fd, struct wf_cursor chunks)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer file = { 0 };
	static ZSTD_CCtx *compressor;

	if (!compressor && (compressor = ZSTD_createCCtx()))
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
	wf_buffer_add(&file, WFT_MAGIC, WFT_MAGIC_SIZE);
	wf_buffer_add_le32(&file, WFT_VERSION);
	while (wf_cursor_left(&chunks)) {
		struct wf_cursor content = wf_cursor_counted(&chunks);
		size_t room = ZSTD_compressBound(wf_cursor_left(&content));
		WF_SCOPED(wf_drop_memory) void *frame = wf_alloc(room, 1);
		size_t size = ZSTD_compress2(compressor, frame, room, content.at,
					     wf_cursor_left(&content));

		wf_buffer_add_le32(&file, (uint32_t)size);
		wf_buffer_add_le32(&file, ~(uint32_t)size);
		wf_buffer_add(&file, frame, size);
	}
	store(fd, file.items, file.count);
}

static void read_xentrace(void)
{
	WF_SCOPED(wf_xentrace_free) struct wf_xentrace xentrace = { 0 };
	struct wf_source *source;

	wf_error_free(wf_source_open(input_path, &source) ?: wf_xentrace_read(source, &xentrace));
	wf_source_close(source);
}

/* The data is the guest's chunks and the host's, each counted, and then any xentrace file. */
static void read_pair(struct wf_cursor data, size_t choice)
{
	struct wf_host_files files = { host_path, .domain = NULL };
	struct wf_joined_host *host = NULL;

	store_as_wft(input_fd, wf_cursor_counted(&data));
	store_as_wft(host_fd, wf_cursor_counted(&data));
	if (wf_cursor_left(&data)) {
		store(xentrace_fd, data.at, wf_cursor_left(&data));
		files.xentrace = xentrace_path;
	}

	struct wf_error *error = wf_joined_host_open(&builtin_plugins, &files, input_path, &host);

	if (!error)
		read_with(NULL, &host->pair, choice);
	wf_error_free(error);
	wf_joined_host_close(host);
}

static void read_binary(void)
{
	struct wf_function_name name;
	struct wf_binary *binary;
	uint64_t address;

	wf_error_free(wf_binary_open(dup(input_fd), &binary));
	for (uint64_t i = 0; binary && i < PROBES; i++) {
		address = wf_binary_text_address(binary) + i * 3;
		if (i % 8 == 0)
			wf_binary_address_at(binary, i * 64, &address);
		wf_binary_function(binary, address, &name);

		struct wf_unwind_rule rule = wf_binary_rule(binary, address, i % 2);

		wf_binary_rule_without_fp(binary, address, &rule);
	}
	wf_binary_free(binary);
}

static void read_names(const uint8_t *data, size_t size)
{
	WF_SCOPED(wf_kallsyms_free) struct wf_kallsyms kallsyms = { 0 };
	WF_SCOPED(wf_drop_memory) char *text = wf_format("%.*s", (int)size, (const char *)data);
	WF_SCOPED(wf_filter_free) struct wf_filter filter = { 0 };
	struct wf_perf_map *map = wf_perf_map_new(dup(input_fd));
	struct wf_function_name name;
	uint64_t number;

	wf_kallsyms_parse(&kallsyms, (const char *)data, size);
	wf_perf_map_update(map);
	wf_vec_for_each(symbol, &kallsyms.symbols) {
		wf_kallsyms_function(&kallsyms, symbol->address + 1, &(const char *){ NULL });
		wf_perf_map_function(map, symbol->address + 1, &name);
	}
	wf_perf_map_function(map, strtoull(text, NULL, 16), &name);
	wf_perf_map_free(map);
	wf_build_id_in_notes(wf_cursor_over(data, size));
	wf_error_free(wf_parse_duration(text, &number));
	wf_error_free(wf_parse_size(text, &number));
	wf_error_free(wf_ranges_add(&filter.pids, text));
	wf_write_json(nowhere, text);
	wf_write_xml(nowhere, text);
}

static const struct wf_input *input_named(const char *name)
{
	for (const struct wf_input *const *input = builtin_plugins.inputs; *input; input++)
		if (strcmp((*input)->name, name) == 0)
			return *input;
	abort();
}

static int new_file(char path[PATH_SIZE])
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	if (fd < 0)
		abort();
	snprintf(path, PATH_SIZE, "/proc/self/fd/%d", fd);
	return fd;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	target = getenv("WF_FUZZ_TARGET");
	nowhere = fopen("/dev/null", "we");
	if (!target || !nowhere)
		abort();
	input_fd = new_file(input_path);
	host_fd = new_file(host_path);
	xentrace_fd = new_file(xentrace_path);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (strcmp(target, "wft") == 0)
		store_as_wft(input_fd, wf_cursor_over(data, size));
	else
		store(input_fd, data, size);
	if (strcmp(target, "elf") == 0)
		read_binary();
	else if (strcmp(target, "names") == 0)
		read_names(data, size);
	else if (strcmp(target, "debuginfo") == 0)
		read_debug_file(input_fd);
	else if (strcmp(target, "mangled") == 0)
		read_mangled_name(data, size);
	else if (strcmp(target, "kcore") == 0)
		read_kernel_core(input_path, data, size);
	else if (strcmp(target, "jitmap") == 0)
		follow_jit_map(input_fd, data, size);
	else if (strcmp(target, "proc") == 0)
		read_proc_text(data, size);
	else if (strcmp(target, "stack") == 0)
		read_user_stack(data, size);
	else if (strcmp(target, "ring") == 0)
		read_perf_record(data, size);
	else if (strcmp(target, "xentrace") == 0)
		read_xentrace();
	else if (strcmp(target, "pair") == 0)
		read_pair(wf_cursor_over(data, size), size);
	else
		read_with(strcmp(target, "any") == 0 ? NULL : input_named(target), NULL, size);
	wf_error_free(wf_memory_check());
	return 0;
}
