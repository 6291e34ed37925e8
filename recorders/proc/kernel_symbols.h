/* The kernel's symbols, kept up with the modules that are loaded during a recording. */
#ifndef WF_PROC_KERNEL_SYMBOLS_H
#define WF_PROC_KERNEL_SYMBOLS_H

#include "libtrace/symbols/kallsyms.h"

/* All zeros is none. */
struct wf_kernel_symbols {
	struct wf_kallsyms table;
	struct wf_pool modules; /* that `table` has */
	uint64_t uevents;	/* the kernel's count of them when the modules were listed */
};

void wf_kernel_symbols_load(struct wf_kernel_symbols *symbols, struct wf_notes *warnings);
/* True if the table has changed, so that names looked up in it may be out of date. */
bool wf_kernel_symbols_refresh(struct wf_kernel_symbols *symbols, struct wf_notes *warnings);
void wf_kernel_symbols_free(struct wf_kernel_symbols *symbols);

#endif
