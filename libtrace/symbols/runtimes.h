/* The language runtimes that name their compiled code in a perf map, but only if asked to. */
#ifndef WF_SYMBOLS_RUNTIMES_H
#define WF_SYMBOLS_RUNTIMES_H

#include <wakeflame/memory.h>

struct wf_runtime {
	const char *files[4];	      /* patterns for the names of its program or library */
	const char *variable, *value; /* that ask for the map */
	bool takes_options;	      /* the variable is a list, in which later words win */
	bool is_interpreter;	      /* until asked, it has no compiled code either */
	const char *remedy;	      /* a whole warning */
};

#define WF_RUNTIMES 4
extern const struct wf_runtime wf_runtimes[WF_RUNTIMES];

/* The runtime that a mapped file belongs to, or NULL. */
const struct wf_runtime *wf_runtime_of_file(const char *path);
/* The variable's value that asks for the map and keeps `present`, which may be NULL. Free it. */
char *wf_runtime_setting(const struct wf_runtime *runtime, const char *present);

/* Python's map names no compiled code, but a small trampoline through which a function is run. */
static inline bool wf_is_python_trampoline(const char *jit_name)
{
	return wf_starts_with(jit_name, "py::");
}

#endif
