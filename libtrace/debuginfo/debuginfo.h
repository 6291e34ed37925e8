#ifndef WF_DEBUGINFO_H
#define WF_DEBUGINFO_H

#include "libtrace/symbols/perf_map.h"
#include "symbolizer.h"

struct frame_list {
	struct wf_source_frame *items;
	size_t count, capacity;
};

struct debug_data;

/* The files that were found for one module of the trace. */
struct module {
	struct module_key {
		wf_name path, build_id;
	} key;
	bool searched;
	struct wf_binary *binary; /* the program itself */
	struct wf_binary *debug;  /* a file with its DWARF; may be the same */
	struct debug_data *data;
	struct wf_perf_map *jit_names;
};

struct expansion {
	struct expansion_key {
		uint32_t location, side;
	} key;
	uint32_t first, count;
};

struct wf_symbolizer {
	struct wf_trace *trace;
	struct wf_symbol_options options;
	WF_TABLE(struct module) modules;
	WF_TABLE(struct expansion) expansions;
	struct frame_list frames;
};

/* modules.c: appends the frames that files give for a location, if any do. */
void wf_modules_look_up(struct wf_symbolizer *symbolizer, struct wf_location location,
			enum wf_frame_side side);
void wf_modules_free(struct wf_symbolizer *symbolizer);

/* dwarf.c */
struct debug_data *wf_dwarf_open(int fd);
void wf_dwarf_free(struct debug_data *data);
/* Appends the frames at an address, innermost first. */
void wf_dwarf_frames(struct debug_data *data, uint64_t address, struct wf_trace *trace,
		     struct frame_list *frames);

/* demangle.c: the name as its source has it, without parameters. */
wf_name wf_demangle(struct wf_trace *trace, wf_name name);

#endif
