/* Finds the binaries and debug files of a module, and takes only those of the same build. */
#include <zlib.h>

#include <wakeflame/source.h>

#include "debuginfo.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define CHECKSUM_BLOCK_SIZE 65536

struct search {
	struct wf_symbolizer *symbolizer;
	struct module *module;
	const char *path, *build_id;
	bool needed;		  /* the trace has no name for the frame */
	const uint32_t *checksum; /* of the debug file, for one that has no build id; or NULL */
};

static void refuse(const struct search *search, const char *path, const char *reason)
{
	wf_notes_add(&search->symbolizer->trace->warnings, "%s is not used for %s: %s", path,
		     basename(search->path), reason);
}

/* Other ids are made up by the recorder, and nobody files anything under them. */
static bool is_gnu_id(const char *id)
{
	return id && strlen(id) > 2 && id[strspn(id, "0123456789abcdef")] == '\0';
}

static uint32_t checksum_of(int fd)
{
	uint8_t block[CHECKSUM_BLOCK_SIZE];
	uLong sum = 0;
	off_t done = 0;

	for (ssize_t got; (got = pread(fd, block, sizeof(block), done)) > 0; done += got)
		sum = crc32(sum, block, (uInt)got);
	return (uint32_t)sum;
}

static bool is_same_build(const struct search *search, const struct wf_binary *file)
{
	return !search->build_id || strcmp(search->build_id, wf_binary_id(file)) == 0 ||
	       (search->checksum && checksum_of(wf_binary_fd(file)) == *search->checksum);
}

/* Takes over `file`, and keeps it if it has something that the module lacks. */
static void adopt(struct module *module, struct wf_binary *file)
{
	bool is_debug = !module->debug && wf_binary_has_dwarf(file);
	bool is_binary = !module->binary && wf_binary_has_code(file);
	bool is_symbols = !module->symbols && wf_binary_has_all_symbols(file);

	if (!(is_debug || is_binary || is_symbols) || !wf_vec_push(&module->files, file)) {
		wf_binary_free(file);
		return;
	}
	module->debug = is_debug ? file : module->debug;
	module->binary = is_binary ? file : module->binary;
	module->symbols = is_symbols ? file : module->symbols;
}

/* Takes over `path`. A file that the user did not point at is refused aloud only if it matters. */
static void consider(const struct search *search, char *path, bool pointed_at)
{
	WF_SCOPED(wf_drop_memory) char *owned = path;
	struct module *module = search->module;
	int fd = owned && !(module->binary && module->debug) ? wf_open_regular(path, 0) : -1;
	struct wf_binary *found = NULL;
	struct wf_error *error = fd < 0 ? NULL : wf_binary_open(fd, &found);

	if (error && (pointed_at || search->needed))
		refuse(search, path, error->message);
	wf_error_free(error);
	if (!found)
		return;
	if (is_same_build(search, found)) {
		adopt(module, found);
		return;
	}
	if (pointed_at || search->needed || wf_binary_has_dwarf(found))
		refuse(search, path,
		       search->checksum ? "its checksum is not the one in .gnu_debuglink"
					: "its build id is not that of the file that was recorded");
	wf_binary_free(found);
}

static const char *root_of(const struct search *search)
{
	const char *sysroot = search->symbolizer->options.sysroot;

	return sysroot ? sysroot : "";
}

static void consider_by_id(const struct search *search, const char *root, const char *folder)
{
	const char *id = search->build_id;

	if (is_gnu_id(id))
		consider(search,
			 wf_format("%s%s/.build-id/%.2s/%s.debug", root, folder, id, id + 2), true);
}

/* perf keeps a folder for each build id. Its older versions keep the program there instead. */
static void search_perf_cache(const struct search *search, const char *cache)
{
	static const char *const files[] = { "", "/elf", "/vdso", "/debug" };
	const char *id = search->build_id;

	for (size_t i = 0; cache && is_gnu_id(id) && i < WF_COUNT(files); i++)
		consider(search, wf_format("%s/.build-id/%.2s/%s%s", cache, id, id + 2, files[i]),
			 false);
}

static void search_folders(const struct search *search)
{
	const struct wf_symbol_options *options = &search->symbolizer->options;

	for (size_t i = 0; i < options->folder_count; i++) {
		const char *folder = options->folders[i], *name = basename(search->path);

		consider_by_id(search, folder, "");
		search_perf_cache(search, folder);
		consider(search, wf_format("%s/%s", folder, name), true);
		consider(search, wf_format("%s/%s.debug", folder, name), true);
	}
	if (options->sysroot)
		consider_by_id(search, options->sysroot, DEBUG_FOLDER);
}

static void search_paths(const struct search *search)
{
	const char *sysroot = search->symbolizer->options.sysroot;

	search_folders(search);
	search_perf_cache(search, search->symbolizer->options.own.perf_cache);
	if (*search->path == '/') {
		consider(search, wf_format("%s%s", root_of(search), search->path), sysroot);
		consider(search, wf_format("%s%s.debug", root_of(search), search->path), sysroot);
	}
	if (!sysroot)
		consider_by_id(search, "", DEBUG_FOLDER);
}

/* These are the places in which gdb looks, after the user's own folders. */
static void follow_debug_link(struct search search)
{
	const struct wf_symbol_options *options = &search.symbolizer->options;
	const char *root = root_of(&search), *path = search.path;
	int length = (int)(basename(path) - path);
	struct wf_function_name name;
	uint32_t checksum;

	if (!search.module->binary || search.module->debug ||
	    !wf_binary_debug_link(search.module->binary, &name, &checksum))
		return;
	search.checksum = is_gnu_id(search.build_id) ? NULL : &checksum;
	for (size_t i = 0; i < options->folder_count; i++) {
		consider(&search, wf_format("%s/%s", options->folders[i], name.text), true);
		consider(&search, wf_format("%s/.debug/%s", options->folders[i], name.text), true);
	}
	if (*path != '/')
		return;
	consider(&search, wf_format("%s%.*s%s", root, length, path, name.text), false);
	consider(&search, wf_format("%s%.*s.debug/%s", root, length, path, name.text), true);
	consider(&search, wf_format("%s" DEBUG_FOLDER "%.*s%s", root, length, path, name.text),
		 true);
}

static void ask_server(const struct search *search, enum served_file kind)
{
	if (search->symbolizer->options.debuginfod && is_gnu_id(search->build_id))
		consider(search,
			 wf_server_fetch(search->symbolizer, kind, search->build_id,
					 basename(search->path)),
			 true);
}

static void unpack_symbols(const struct search *search)
{
	struct module *module = search->module;
	struct wf_binary *symbols;
	struct wf_error *error =
		wf_mini_debuginfo_open(module->binary, &module->unpacked, &symbols);

	if (error)
		refuse(search, "its section .gnu_debugdata", error->message);
	wf_error_free(error);
	if (symbols && wf_vec_push(&module->files, symbols))
		module->symbols = symbols;
	else
		wf_binary_free(symbols);
}

static void search_program(const struct search *search)
{
	const struct module *module = search->module;

	search_paths(search);
	follow_debug_link(*search);
	if (!module->debug)
		ask_server(search, SERVED_DEBUG_FILE);
	/* Only the program itself can turn an offset in the file into an address. */
	if (!module->binary && search->needed)
		ask_server(search, SERVED_PROGRAM);
	if (module->binary && !module->symbols)
		unpack_symbols(search);
}

static void search_kernel(struct search *search)
{
	struct wf_trace *trace = search->symbolizer->trace;
	const char *vmlinux = search->symbolizer->options.vmlinux;

	search->path = "vmlinux";
	search->build_id = wf_trace_fact(trace, "kernel_build_id");
	if (vmlinux)
		consider(search, wf_strdup(vmlinux), true);
	if (search->build_id)
		search_folders(search);
	if (wf_trace_number(trace, "kernel_text") && !search->module->debug)
		ask_server(search, SERVED_DEBUG_FILE);
	if (vmlinux && !wf_trace_number(trace, "kernel_text"))
		refuse(search, vmlinux, "the trace does not say where its kernel was loaded");
}

static void search_perf_map(const struct search *search)
{
	const struct wf_symbol_options *options = &search->symbolizer->options;
	struct module *module = search->module;
	const char *name = basename(search->build_id);

	/* Where the recorder found several names, a copy of the map would be a guess. */
	if (!wf_starts_with(name, "perf-"))
		return;
	for (size_t i = 0; i < options->folder_count && !module->jit_names; i++) {
		WF_SCOPED(wf_drop_memory)
		char *path =
			wf_format("%s/%.*s", options->folders[i], (int)strcspn(name, "#"), name);
		int fd = path ? wf_open_regular(path, 0) : -1;

		if (fd >= 0 && (module->jit_names = wf_perf_map_new(fd)))
			wf_perf_map_update(module->jit_names);
	}
}

/* The file that dwz made is looked for as if it were a module, by its own path and id. */
static void add_shared_data(const struct search *search)
{
	struct module *module = search->module, shared = { 0 };
	struct wf_build_id id;
	const char *path = wf_dwarf_shared_file(module->data, &id);
	struct search own = { search->symbolizer, &shared, path, id.text, false, NULL };
	struct debug_data *data = NULL;

	if (!path)
		return;
	search_paths(&own);
	if (!shared.files.count)
		ask_server(&own, SERVED_DEBUG_FILE);
	if (shared.debug)
		data = wf_dwarf_open(wf_binary_fd(shared.debug), basename(path),
				     search->symbolizer->trace);
	wf_dwarf_set_shared(module->data, data);
	wf_vec_for_each(file, &shared.files)
		wf_vec_push(&module->files, *file);
	wf_vec_free(&shared.files);
}

void wf_search_module(struct wf_symbolizer *symbolizer, struct module *module,
		      const struct wf_location *location)
{
	struct wf_trace *trace = symbolizer->trace;
	struct search search = { .symbolizer = symbolizer,
				 .module = module,
				 .path = wf_trace_text(trace, location->module),
				 .build_id = wf_trace_text(trace, location->build_id),
				 .needed = location->address_kind == WF_ADDRESS_OFFSET };

	if (!location->build_id)
		search_kernel(&search);
	else if (location->address_kind == WF_ADDRESS_JIT)
		search_perf_map(&search);
	else
		search_program(&search);
	if (module->debug)
		module->data =
			wf_dwarf_open(wf_binary_fd(module->debug), basename(search.path), trace);
	if (module->data)
		add_shared_data(&search);
}
