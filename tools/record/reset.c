#include "recorders/tracefs/instance.h"
#include "recording.h"

static void say_all(const struct wf_notes *notes)
{
	wf_vec_for_each(note, notes)
		cli_say("wakeflame: %s", *note);
}

struct wf_error *prepare_tracefs(void)
{
	WF_SCOPED(wf_notes_free) struct wf_notes mounted = { 0 };
	struct wf_error *error = wf_tracefs_prepare(&mounted);

	say_all(&mounted);
	return error;
}

struct wf_error *remove_leftovers(size_t *count)
{
	WF_SCOPED(wf_notes_free) struct wf_notes removed = { 0 };
	struct wf_error *error = wf_instances_remove_stale(&removed);

	say_all(&removed);
	*count = removed.count;
	return error;
}

static struct wf_error *reset(void)
{
	size_t count;

	WF_TRY(prepare_tracefs());
	WF_TRY(remove_leftovers(&count));
	if (!count)
		cli_say("Nothing was left to remove.");
	return NULL;
}

int run_reset(const char *name, int argc, char **argv)
{
	const struct cli_command command = { name, "",
					     "Removes the tracefs instances of recorders that were "
					     "killed. Running recorders and\n"
					     "other people's tracing are left alone.",
					     "", false };

	cli_expect_operands(&command, cli_parse(&command, NULL, argc, argv), 0);
	return cli_finish(reset());
}
