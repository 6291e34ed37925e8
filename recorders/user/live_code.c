#include <errno.h>
#include <signal.h>

#include "live_code.h"
#include "recorders/proc/procfs.h"

static bool has_ended(struct wf_code_provider *provider, int32_t pid)
{
	return kill(pid, 0) < 0 && errno == ESRCH;
}

static uint64_t present_time(struct wf_code_provider *provider)
{
	return wf_clock_now(((struct wf_live_code *)provider)->clock);
}

void wf_live_code_attach(struct wf_live_code *code, struct wf_spaces *spaces,
			 const struct wf_clock *clock)
{
	*code = (struct wf_live_code){ .provider = { .open_file = wf_live_open_file,
						     .find_jit_home = wf_live_find_jit_home,
						     .open_jit_map = wf_live_open_jit_map,
						     .has_ended = has_ended,
						     .now = present_time,
						     .has_bytes = wf_live_has_bytes },
				       .clock = clock,
				       .spaces = spaces };
	spaces->provider = &code->provider;
}

void wf_live_code_free(struct wf_live_code *code)
{
	wf_vec_free(&code->stuck);
}

/* Code that was moved to huge pages has no file, but the line before it is still of that file. */
static void take_file_of_neighbour(struct wf_spaces *spaces, const struct wf_space *space,
				   char *line_before, struct wf_mapping *mapping,
				   struct wf_file_identity *identity)
{
	struct wf_mapping before = { 0 };
	struct wf_file_identity file = { 0 };

	if (wf_space_mapping(space, UINT32_MAX, mapping->start) ||
	    !wf_parse_any_mapping(line_before, &before, &file) || before.end != mapping->start ||
	    wf_path_is_anonymous(file.path))
		return;
	mapping->offset = before.offset + (before.end - before.start);
	if (wf_mapping_is_copy_of(spaces, space, *mapping, &file))
		*identity = file;
}

/* Adjacent anonymous mappings are merged, since a JIT compiler may have thousands. */
static void map_all(struct wf_spaces *spaces, struct wf_space *space, char *text, uint64_t now)
{
	const struct wf_file_identity no_file = { .path = "" };
	const struct wf_mapping blank = { .since = WF_MAX(space->since, space->last_look),
					  .seen = now };
	struct wf_mapping anonymous = blank;

	for (char *line, *before = NULL; (line = strsep(&text, "\n")) && *line; before = line) {
		struct wf_file_identity identity = { 0 };
		struct wf_mapping mapping = blank;

		if (!wf_parse_mapping(line, &mapping, &identity))
			continue;
		if (before && wf_path_is_anonymous(identity.path))
			take_file_of_neighbour(spaces, space, before, &mapping, &identity);
		if (wf_path_is_anonymous(identity.path) && anonymous.end &&
		    anonymous.end == mapping.start) {
			anonymous.end = mapping.end;
		} else if (wf_path_is_anonymous(identity.path)) {
			if (anonymous.end)
				wf_spaces_map(spaces, space, anonymous, &no_file);
			anonymous = mapping;
		} else {
			wf_spaces_map(spaces, space, mapping, &identity);
		}
	}
	if (anonymous.end)
		wf_spaces_map(spaces, space, anonymous, &no_file);
}

static void remember_stuck(struct wf_live_code *code, int32_t pid)
{
	wf_vec_for_each(known, &code->stuck)
		if (*known == pid)
			return;
	wf_vec_push(&code->stuck, pid);
}

void wf_live_code_look(struct wf_live_code *code, int32_t pid)
{
	struct wf_spaces *spaces = code->spaces;
	WF_SCOPED(wf_buffer_free) struct wf_buffer text = { 0 };
	struct wf_proc_thread process;

	if (!wf_proc_mappings(pid, &text, &process)) {
		if (wf_proc_is_stuck(pid))
			remember_stuck(code, pid);
		return;
	}

	uint64_t now = wf_spaces_now(spaces);
	struct wf_space *space = wf_spaces_find(spaces, pid, UINT64_MAX);

	if (!space && !(space = wf_spaces_begin(spaces, pid, 0)))
		return;
	space->parent = process.parent;
	map_all(spaces, space, (char *)text.items, now);
	space->last_look = now;
}

void wf_live_code_look_again(struct wf_live_code *code)
{
	struct wf_spaces *spaces = code->spaces;

	for (size_t i = code->stuck.count; i-- > 0;) {
		int32_t pid = code->stuck.items[i];

		if (wf_proc_is_stuck(pid))
			continue;
		code->stuck.items[i] = code->stuck.items[--code->stuck.count];
		/* What it did since it came free is not known, so the look counts only from now. */
		if (!wf_spaces_find(spaces, pid, UINT64_MAX))
			wf_spaces_begin(spaces, pid, wf_spaces_now(spaces));
		wf_live_code_look(code, pid);
	}
}
