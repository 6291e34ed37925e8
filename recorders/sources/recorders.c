#include "recorders.h"

struct active_recorder {
	const struct wf_recorder *recorder;
	void *state;
};

/* Just a name, for --without: it is a stage, which the capture sets up. */
#define STAGE(stage_name)            \
	&(const struct wf_recorder)  \
	{                            \
		.name = (stage_name) \
	}

static const struct wf_recorder *const built_in[] = {
#ifdef CONFIG_RECORDER_SCHED
	&wf_recorder_sched,
#endif
#ifdef CONFIG_RECORDER_TICK
	&wf_recorder_tick,
#endif
#ifdef CONFIG_RECORDER_IRQ
	&wf_recorder_irq,
#endif
#ifdef CONFIG_RECORDER_XEN
	&wf_recorder_xen,
#endif
#ifdef CONFIG_RECORDER_STEAL
	&wf_recorder_steal,
#endif
#ifdef CONFIG_RECORDER_HOST
	&wf_recorder_host,
#endif
#ifdef CONFIG_RECORDER_ARGUMENTS
	STAGE("arguments"),
#endif
#ifdef CONFIG_RECORDER_DESCRIPTORS
	STAGE("descriptors"),
#endif
#ifdef CONFIG_RECORDER_BLOCK
	&wf_recorder_block,
#endif
#ifdef CONFIG_RECORDER_WORK
	&wf_recorder_work,
#endif
#ifdef CONFIG_RECORDER_STALLS
	&wf_recorder_stalls,
#endif
#ifdef CONFIG_RECORDER_TCP
	&wf_recorder_tcp,
#endif
#ifdef CONFIG_RECORDER_CGROUPS
	STAGE("cgroups"),
#endif
	NULL,
};

static const char *next_word(const char *list)
{
	const char *comma = strchr(list, ',');

	return comma ? comma + 1 : NULL;
}

static const struct wf_recorder *recorder_named(const char *word)
{
	size_t length = strcspn(word, ",");

	for (const struct wf_recorder *const *recorder = built_in; *recorder; recorder++)
		if (strlen((*recorder)->name) == length && wf_starts_with(word, (*recorder)->name))
			return *recorder;
	return NULL;
}

struct wf_error *wf_recorders_check(const char *without)
{
	for (const char *word = without; word; word = next_word(word))
		if (!recorder_named(word))
			return wf_fail(WF_ERR_USAGE, "--without: this build has no recorder '%.*s'",
				       (int)strcspn(word, ","), word);
	return NULL;
}

bool wf_recorders_include(const char *without, const char *name)
{
	const struct wf_recorder *recorder = recorder_named(name);

	for (const char *word = without; word; word = next_word(word))
		if (recorder_named(word) == recorder)
			return false;
	return recorder;
}

struct wf_error *wf_recorders_arm(struct wf_recorders *recorders,
				  const struct wf_recorder_setup *setup,
				  struct wf_tracepoints *wanted)
{
	for (const struct wf_recorder *const *recorder = built_in; *recorder; recorder++) {
		if (!wf_recorders_include(setup->options->without, (*recorder)->name))
			continue;

		struct active_recorder active = { *recorder,
						  wf_alloc(1, (*recorder)->state_size + 1) };

		if (!active.state || !wf_vec_push(&recorders->active, active)) {
			free(active.state);
			return wf_memory_check();
		}
		wf_want_optional(setup, active.recorder, wanted);
		if (active.recorder->arm)
			WF_TRY(active.recorder->arm(setup, active.state, wanted));
	}
	return wf_memory_check();
}

void wf_recorders_start(struct wf_recorders *recorders)
{
	wf_vec_for_each(active, &recorders->active)
		if (active->recorder->start)
			active->recorder->start(active->state);
}

void wf_recorders_poll(struct wf_recorders *recorders, bool is_last, struct wf_annotations *found)
{
	wf_vec_for_each(active, &recorders->active)
		if (active->recorder->poll)
			active->recorder->poll(active->state, is_last, found);
}

void wf_recorders_free(struct wf_recorders *recorders)
{
	wf_vec_for_each(active, &recorders->active) {
		if (active->recorder->destroy)
			active->recorder->destroy(active->state);
		free(active->state);
	}
	wf_vec_free(&recorders->active);
}

void wf_recorders_diagnose(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup)
{
	for (const struct wf_recorder *const *recorder = built_in; *recorder; recorder++) {
		wf_diagnose_optional(setup, *recorder, checkup);
		if ((*recorder)->diagnose)
			(*recorder)->diagnose(setup, checkup);
	}
}
