/*
 * Where the unwinder gets what a trace only refers to: mapped files and JIT maps. A recorder asks
 * the running system; a reader of a file would search folders. Mappings are not asked for: the
 * caller adds them to spaces.h as it learns of them.
 */
#ifndef WF_UNWIND_PROVIDER_H
#define WF_UNWIND_PROVIDER_H

#include "files.h"

/* Where a file was seen mapped. */
struct wf_file_sighting {
	uint64_t start, end;
	uint64_t age; /* how long ago, in nanoseconds */
};

/* Where a process keeps its perf map. It is found while the process lives, and outlasts it. */
struct wf_jit_home {
	int32_t pid;
	int32_t own_pid; /* in its own pid namespace, which names the map */
	int folder;	 /* a descriptor, or -1 */
	uint32_t user;
	int64_t started; /* as a file's time, in seconds */
	bool is_target;	 /* of the recording, or there is none */
};

/* Every function is required. An implementation embeds this as its first member. */
struct wf_code_provider {
	/*
	 * Looks for the file as the process `pid` sees it, or with a `pid` of 0 as the provider
	 * does. Sets the file's `binary` or `is_missing`. True if it was found, binary or not.
	 */
	bool (*open_file)(struct wf_code_provider *provider, struct wf_mapped_file *file,
			  const struct wf_file_sighting *sighting, int32_t pid);
	/* Fills in the rest for the home's `pid`. False if the process is gone. */
	bool (*find_jit_home)(struct wf_code_provider *provider, struct wf_jit_home *home);
	/* A descriptor of the process's perf-PID.map, or -1. */
	int (*open_jit_map)(struct wf_code_provider *provider, const struct wf_jit_home *home);
	bool (*has_ended)(struct wf_code_provider *provider, int32_t pid);
	/* On the trace's clock: nothing that has been added to the spaces is later than this. */
	uint64_t (*now)(struct wf_code_provider *provider);
	/* Whether the process's memory is known to hold these bytes there. */
	bool (*has_bytes)(struct wf_code_provider *provider, int32_t pid, uint64_t address,
			  const void *bytes, size_t size);
};

#endif
