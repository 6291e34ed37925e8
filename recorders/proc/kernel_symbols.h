/* The kernel's symbols, kept up with the modules that are loaded during a recording. */
#ifndef WF_PROC_KERNEL_SYMBOLS_H
#define WF_PROC_KERNEL_SYMBOLS_H

#include "hidden_call.h"

/* All zeros is none. */
struct wf_kernel_symbols {
	struct wf_kallsyms table;
	struct wf_pool modules; /* that `table` has */
	uint64_t uevents;	/* the kernel's count of them when the modules were listed */
	int uevents_fd;
	bool is_loaded;
	struct wf_hidden_calls hidden_calls;
};

void wf_kernel_symbols_load(struct wf_kernel_symbols *symbols, struct wf_notes *warnings);
/* True if the table has changed, so that names looked up in it may be out of date. */
bool wf_kernel_symbols_refresh(struct wf_kernel_symbols *symbols, struct wf_notes *warnings);
/* Adds to a stack from /proc the first function that it left out. `text` is its first line. */
wf_stack wf_kernel_symbols_add_callee(struct wf_kernel_symbols *symbols, struct wf_trace *trace,
				      wf_stack stack, const char *text);
void wf_kernel_symbols_free(struct wf_kernel_symbols *symbols);

#endif
