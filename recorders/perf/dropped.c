/*
 * When an exec changes a thread's user or group, the kernel drops the perf events that are its own,
 * and reports that as an exit. With --only those are all the events, so they are opened anew.
 */
#include "perf.h"

static struct wf_error *follow_again(struct perf *perf, int32_t pid, uint64_t since)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };

	wf_proc_threads(pid, &tids);
	WF_TRY(wf_perf_add_threads(perf, &tids));
	wf_spaces_begin(&perf->resolver.spaces, pid, since);
	wf_live_code_look(&perf->code, pid);
	return NULL;
}

struct wf_error *wf_perf_adopt(void *state, int32_t pid)
{
	struct perf *perf = state;

	return follow_again(perf, pid, wf_clock_now(perf->setup.clock));
}

/* A child that it has made since had no events to inherit, and so it has no space yet. */
static void regain(struct perf *perf, struct perf_exit dropped, const char *name)
{
	WF_SCOPED(wf_pids_free) struct wf_pids family = { 0 };
	struct wf_notes *warnings = &perf->setup.trace->warnings;

	wf_proc_family(dropped.pid, &family);
	wf_perf_read_changes(perf);

	const struct wf_space *space =
		wf_spaces_find(&perf->resolver.spaces, dropped.pid, UINT64_MAX);

	/* The leader did exit, and another thread's exec has given that one its id. */
	if (space && space->since > dropped.time &&
	    space->since > perf->resolver.spaces.known_since)
		return;

	struct wf_error *error = follow_again(perf, dropped.pid, dropped.time);

	for (size_t i = 1; !error && i < family.count; i++)
		if (!wf_spaces_find(&perf->resolver.spaces, family.items[i], UINT64_MAX))
			error = follow_again(perf, family.items[i],
					     wf_clock_now(perf->setup.clock));
	if (error)
		wf_notes_add(warnings, "%s is set-id, and perf lost it at its exec: %s", name,
			     error->message);
	else
		wf_notes_add(warnings,
			     "%s is set-id, so under --only its first moments lack user stacks",
			     name);
	wf_error_free(error);
}

/* False while the process is halfway through its exec, or its locks are held. */
static bool settle(struct perf *perf, struct perf_exit told)
{
	struct wf_proc_program program;
	struct wf_proc_thread leader;

	if (!wf_proc_thread(told.pid, told.pid, &leader) || strchr("ZX", leader.state))
		return true;
	if (!wf_proc_program(told.pid, told.pid, &program))
		return false;
	if (program.is_loaded && !program.is_exiting)
		regain(perf, told, leader.name);
	return program.is_loaded || program.is_exiting;
}

void wf_perf_regain_dropped(struct perf *perf)
{
	size_t kept = 0;

	/* Settling one reads more changes, which can lengthen the list. */
	for (size_t i = 0; i < perf->exits.count; i++)
		if (!settle(perf, perf->exits.items[i]))
			perf->exits.items[kept++] = perf->exits.items[i];
	perf->exits.count = kept;
}
