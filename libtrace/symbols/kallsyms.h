/* The kernel's function names, from the text of /proc/kallsyms. */
#ifndef WAKEFLAME_KALLSYMS_H
#define WAKEFLAME_KALLSYMS_H

#include <wakeflame/bytes.h>
#include <wakeflame/trace.h>

#define WF_HIDDEN_SYMBOLS_WARNING                                                                 \
	"the kernel hid its symbols, so frames are addresses and interrupts cannot be told from " \
	"what they interrupted; record as root after 'sysctl kernel.kptr_restrict=1', or give "   \
	"--kallsyms a copy of /proc/kallsyms from the same boot"

#define WF_OTHER_BOOT_ERROR "the symbols of --kallsyms do not fit; they must be from the same boot"

struct wf_symbol {
	uint64_t address;
	uint32_t name;	 /* offset into `text`; 0 for what only ends the function before it */
	uint32_t module; /* id in `modules` */
};

/* All zeros is an empty table. */
struct wf_kallsyms {
	WF_VEC(struct wf_symbol) symbols;
	struct wf_buffer text;
	struct wf_pool modules;
	bool hidden; /* there were symbols, but kptr_restrict had zeroed their addresses */
};

void wf_kallsyms_parse(struct wf_kallsyms *kallsyms, const char *text, size_t size);
WF_MUST_CHECK struct wf_error *wf_kallsyms_load(struct wf_kallsyms *kallsyms, const char *path);
/* Keeps the kernel's own symbols, and replaces those of modules. */
WF_MUST_CHECK struct wf_error *wf_kallsyms_reload_modules(struct wf_kallsyms *kallsyms,
							  const char *path);
void wf_kallsyms_free(struct wf_kallsyms *kallsyms);

/* The function that holds this address, and its module; or NULL. */
const char *wf_kallsyms_function(const struct wf_kallsyms *kallsyms, uint64_t address,
				 const char **module);
/*
 * Moves the symbols to where an earlier boot had them. `bases` is the text of tracefs's
 * last_boot_info, whose address for the kernel is that of `anchor`. Symbols whose place it does not
 * give are dropped.
 */
void wf_kallsyms_rebase(struct wf_kallsyms *kallsyms, const char *anchor, const char *bases);
/* The address of a function, or 0. */
uint64_t wf_kallsyms_find(const struct wf_kallsyms *kallsyms, const char *function);
/* The same, but only if no other function of that module has the name. The kernel's is "". */
uint64_t wf_kallsyms_find_only(const struct wf_kallsyms *kallsyms, const char *function,
			       const char *module);

/* The address of the scheduler tick's hrtimer callback, or 0. */
uint64_t wf_kallsyms_tick(const struct wf_kallsyms *kallsyms);

/* Whether this timer's callback gives a cgroup the CPU time of its next period. */
static inline bool wf_kernel_is_quota_timer(const char *function)
{
	return wf_starts_with(function, "sched_cfs_period_timer");
}

#endif
