#ifndef WF_DEBUGINFO_H
#define WF_DEBUGINFO_H

#include "libtrace/symbols/perf_map.h"
#include "symbolizer.h"

struct frame_list {
	struct wf_source_frame *items;
	size_t count, capacity;
};

struct debug_data;
struct debug_server;
struct Elf;

struct section_copies {
	void **items;
	size_t count, capacity;
};

/* The files that were found for one module of the trace. */
struct module {
	struct module_key {
		wf_name path, build_id;
	} key;
	bool searched;
	WF_VEC(struct wf_binary *) files; /* owns the next three, which may be the same */
	struct wf_binary *binary;	  /* the program itself */
	struct wf_binary *debug;	  /* a file with its DWARF */
	struct wf_binary *symbols;	  /* a file with its whole symbol table */
	struct wf_buffer unpacked;	  /* the bytes of `symbols`, if it was inside the program */
	struct debug_data *data;
	struct wf_perf_map *jit_names;
};

struct expansion {
	uint32_t first, count;
};

struct wf_symbolizer {
	struct wf_trace *trace;
	struct wf_symbol_options options;
	WF_TABLE(struct module) modules;
	WF_VEC(struct expansion) expansions; /* by location, and then by side */
	struct frame_list frames;
	struct debug_server *server; /* NULL until it is first asked */
};

/* modules.c: appends the frames that files give for a location, if any do. */
void wf_modules_look_up(struct wf_symbolizer *symbolizer, struct wf_location location,
			enum wf_frame_side side);
void wf_modules_free(struct wf_symbolizer *symbolizer);

/* search.c: fills in the module's files and debug data. `location` is the first that needs them. */
void wf_search_module(struct wf_symbolizer *symbolizer, struct module *module,
		      const struct wf_location *location);

/* mini_debuginfo.c: opens the symbols that are packed inside a program, or gives NULL. */
WF_MUST_CHECK struct wf_error *wf_mini_debuginfo_open(const struct wf_binary *binary,
						      struct wf_buffer *unpacked,
						      struct wf_binary **symbols);

/* server.c: debuginfod */
enum served_file {
	SERVED_DEBUG_FILE,
	SERVED_PROGRAM,
};

/* The path of the cached copy, which the caller frees. Else NULL, with a warning about `name`. */
char *wf_server_fetch(struct wf_symbolizer *symbolizer, enum served_file kind, const char *build_id,
		      const char *name);
void wf_server_free(struct debug_server *server);

/* sections.c: unpacks and checks them for libdw. `copies` must outlive `elf`. */
WF_MUST_CHECK struct wf_error *wf_prepare_sections(struct Elf *elf, struct section_copies *copies);
void wf_section_copies_free(struct section_copies *copies);

/* dwarf.c. `name` is the module's, for warnings in `trace`. NULL, with one, if it is unreadable. */
struct debug_data *wf_dwarf_open(int fd, const char *name, struct wf_trace *trace);
void wf_dwarf_free(struct debug_data *data);
/* dwz moves what several debug files share into another. This gives its path and id, or NULL. */
const char *wf_dwarf_shared_file(struct debug_data *data, struct wf_build_id *id);
/* Takes over `shared`. If that is NULL, libdw has its own places to look in. */
void wf_dwarf_set_shared(struct debug_data *data, struct debug_data *shared);
/* Appends the frames at an address, innermost first. */
void wf_dwarf_frames(struct debug_data *data, uint64_t address, struct frame_list *frames);

/* demangle.c: the name as its source has it, without parameters. */
wf_name wf_demangle(struct wf_trace *trace, wf_name name);

#endif
