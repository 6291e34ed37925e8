/* Adds what only a workstation knows to a trace's frames: inlined calls, lines, missing names. */
#ifndef WAKEFLAME_SYMBOLIZER_H
#define WAKEFLAME_SYMBOLIZER_H

#include <wakeflame/trace.h>

#define WF_MAX_SYMBOL_FOLDERS 32

/* Where this machine keeps what a perf.data file refers to. Any may be NULL. */
struct wf_own_machine {
	const char *perf_cache, *perf_maps; /* folders */
	const char *kallsyms, *kernel_notes;
};

/* All zeros uses this machine's binaries and debug files, where their build ids match. */
struct wf_symbol_options {
	const char *sysroot, *vmlinux;
	const char *folders[WF_MAX_SYMBOL_FOLDERS];
	size_t folder_count;
	struct wf_own_machine own;
	bool lines; /* a frame's name ends with its file and line */
	bool no_inlines;
	bool debuginfod; /* asks the servers in $DEBUGINFOD_URLS for what is not here */
};

struct wf_source_frame {
	wf_name name, file;
	uint32_t line;
};

/* Innermost first; each but the last was inlined into the next. Valid until the next call. */
struct wf_source_frames {
	const struct wf_source_frame *items;
	size_t count;
};

enum wf_frame_side {
	WF_SIDE_USER,
	WF_SIDE_KERNEL,		    /* a return address */
	WF_SIDE_KERNEL_INTERRUPTED, /* the instruction that an interrupt stopped at */
};

#define WF_SIDES (WF_SIDE_KERNEL_INTERRUPTED + 1)

struct wf_symbolizer;

/* Files that are refused go into the trace's warnings. NULL without memory. */
struct wf_symbolizer *wf_symbolizer_new(struct wf_trace *trace,
					const struct wf_symbol_options *options);
void wf_symbolizer_free(struct wf_symbolizer *symbolizer);
const struct wf_symbol_options *wf_symbolizer_options(const struct wf_symbolizer *symbolizer);
/* modules.c: a descriptor of the program or library with this build id, or -1. */
int wf_symbolizer_open_program(struct wf_symbolizer *symbolizer, const char *path,
			       const char *build_id);
/* What the innermost location of `stack` stands for. */
struct wf_source_frames wf_symbolize(struct wf_symbolizer *symbolizer, wf_stack stack,
				     enum wf_frame_side side);

#endif
