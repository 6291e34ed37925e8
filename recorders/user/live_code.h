/* Gives the unwinder the mappings, files and JIT maps of running processes, from /proc. */
#ifndef WF_USER_LIVE_CODE_H
#define WF_USER_LIVE_CODE_H

#include "libtrace/unwind/spaces.h"
#include "recorders/common/clock.h"
#include "recorders/common/target.h"

struct wf_live_code {
	struct wf_code_provider provider;
	const struct wf_clock *clock;
	struct wf_spaces *spaces;
	const struct wf_target *target;
	WF_VEC(int32_t) stuck; /* processes whose locks kept them from being looked at */
};

/* Becomes the provider of `spaces`, so it must stay in place until those are freed. */
void wf_live_code_attach(struct wf_live_code *code, struct wf_spaces *spaces,
			 const struct wf_clock *clock);
void wf_live_code_free(struct wf_live_code *code);
/* Adds the mappings that the process has now. What is new counts from the previous look. */
void wf_live_code_look(struct wf_live_code *code, int32_t pid);
/* Looks at the processes that were stuck before, if they no longer are. */
void wf_live_code_look_again(struct wf_live_code *code);

/* Some of the provider's functions. */
bool wf_live_open_file(struct wf_code_provider *provider, struct wf_mapped_file *file,
		       const struct wf_file_sighting *sighting, int32_t pid);
bool wf_live_find_jit_home(struct wf_code_provider *provider, struct wf_jit_home *home);
int wf_live_open_jit_map(struct wf_code_provider *provider, const struct wf_jit_home *home);
bool wf_live_has_bytes(struct wf_code_provider *provider, int32_t pid, uint64_t address,
		       const void *bytes, size_t size);

/* False unless the line of /proc/PID/maps is of code. The path points into the line. */
bool wf_parse_mapping(char *line, struct wf_mapping *mapping, struct wf_file_identity *identity);
/* The same for a line with any permissions. */
bool wf_parse_any_mapping(char *line, struct wf_mapping *mapping,
			  struct wf_file_identity *identity);

#endif
