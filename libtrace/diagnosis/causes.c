/* The steps from the evidence to the findings, in order. */
#include "causes.h"
#include "corrections.h"
#include "exhibits.h"
#include "folding.h"
#include "judge.h"
#include "libtrace/sites/errands.h"

/* A finding with less than this part of the largest one's time gets no closer look. */
#define SMALLEST_DIVISOR 200

static void look_closer(struct wf_judge *judge)
{
	struct wf_diagnosis *diagnosis = judge->evidence->diagnosis;
	uint64_t sum = 0;

	wf_vec_for_each(excerpts, &judge->excerpts)
		sum += excerpts->ns;
	for (uint32_t id = 1; id < judge->excerpts.count; id++) {
		struct wf_finding *finding = &diagnosis->findings.items[id - 1];
		const struct wf_excerpts *excerpts = &judge->excerpts.items[id];

		if (excerpts->ns && (excerpts->ns >= sum / SMALLEST_DIVISOR ||
				     judge->excerpts.count <= SMALLEST_DIVISOR))
			wf_look_closer(judge->evidence, excerpts->list.items, excerpts->list.count,
				       &finding->story);
	}
}

static void list_longest(struct wf_judge *judge)
{
	struct wf_diagnosis *diagnosis = judge->evidence->diagnosis;
	struct wf_long_wait *listed = diagnosis->longest;

	for (size_t i = 0; i < WF_LONGEST_WAITS && judge->longest[i].wait.length; i++) {
		const struct wf_ranked_wait *ranked = &judge->longest[i];
		const struct wf_finding *finding =
			&diagnosis->findings.items[ranked->variant.finding - 1];

		if (finding->key.class != WF_FINDING_HELD)
			continue;
		*listed = ranked->wait;
		listed->story = wf_story_of(&judge->gists, listed->group, ranked->variant);
		listed->story.cause = finding->key.cause;
		if (wf_needs_closer_look(wf_cause_at(diagnosis, finding->key.cause)->kind))
			wf_look_closer(judge->evidence, &ranked->excerpt, 1, &listed->story);
		listed++;
	}
}

static void warn(const struct wf_judge *judge, bool followed_all_errands)
{
	struct wf_notes *warnings = wf_host_warnings(judge->evidence->host);

	if (judge->estimated)
		wf_notes_add(warnings,
			     "there is too much contention to follow every wait in full, so "
			     "findings that say so are estimated from instants");
	if (judge->left_out_names)
		wf_notes_add(warnings, "the causes are too many to keep apart, so some say 'other "
				       "threads'; --comm or --tid narrows them");
	if (!followed_all_errands)
		wf_notes_add(warnings, WF_ERRANDS_LEFT_WARNING);
	if (judge->met_scheduler)
		wf_notes_add(warnings,
			     "Go schedules goroutines itself, so their own waits, as for a "
			     "sync.Mutex or a channel, are not seen; 'wakeflame render' draws Go's "
			     "block profile");
}

static struct wf_error *judge_revised(struct wf_evidence *evidence)
{
	WF_SCOPED(wf_stances_free)
	struct wf_stances stances = { .habits.evidence = evidence,
				      .families = wf_find_families(evidence->store),
				      evidence->store->histories.count };
	WF_SCOPED(wf_judge_free)
	struct wf_judge judge = { evidence, &stances,
				  .gists = { evidence, .habits = &stances.habits } };
	WF_SCOPED(wf_revision_undo) struct wf_revision revision = { .store = evidence->store };

	wf_learn_habits(&stances.habits);
	wf_find_tails(&judge.tails, evidence);
	WF_TRY(wf_memory_check());
	wf_correct_endings(&stances.habits, &revision);
	wf_find_hangs(&stances.hangs, evidence);
	wf_correct_handovers(&stances.habits, &revision);

	bool followed_all_errands = wf_follow_errands(&evidence->sites, &revision);

	wf_gists_start(&judge.gists);
	WF_TRY(wf_memory_check());
	wf_judge_waits(&judge);
	WF_TRY(wf_memory_check());
	wf_tell_stories(&judge.variants, &judge.gists);
	look_closer(&judge);
	wf_fold_findings(evidence->diagnosis);
	list_longest(&judge);
	wf_find_cpu_users(evidence);
	warn(&judge, followed_all_errands);
	wf_diagnosis_finish(evidence->diagnosis);
	if (evidence->diagnosis->lanes)
		wf_exhibit(&judge);
	return NULL;
}

struct wf_error *wf_find_causes(struct wf_evidence *evidence, struct wf_detours *detours)
{
	wf_detours_swap(evidence->store, detours);

	struct wf_error *error = judge_revised(evidence);

	wf_detours_swap(evidence->store, detours);
	return error;
}
