#include "exhibits.h"
#include "wording.h"

#define INSTANTS 1000
/* Where a finding has just a part of its waits, more instants are tried, to find as many. */
#define MOST_TRIES_FOR_AN_INSTANT 32
/* Under heavy contention each instant has a long chain to follow. */
#define MOST_TRIES_IN_A_STORM 2
#define LONGEST_CHAIN 256
#define FIRST_HOPS 8
#define LAST_HOPS 4
#define SPANS_OF_A_CHAIN 4000
#define SPANS_OF_A_SPECIMEN 8

struct drawing {
	struct wf_judge *judge;
	struct wf_store *store;
	const struct wf_finding *finding;
	wf_path root;
	WF_VEC(struct wf_slice) lines;
};

/* One waker on a chain. */
struct step {
	wf_path hop;
	wf_name group;
	uint32_t thread;
	struct wf_stretch span;
};

static wf_path add_holder(struct wf_paths *paths, wf_path path, wf_name holder)
{
	if (!holder)
		return path;
	path = wf_paths_frame(paths, path, wf_trace_name(paths->trace, "--"), WF_FRAME_HOP,
			      WF_ACTIVITY_WAKING);
	return wf_paths_frame(paths, path, holder, WF_FRAME_THREAD, WF_ACTIVITY_RUNNING);
}

/* A label such as a futex's address would only keep equal lines apart. */
static wf_path doing_of(const struct wf_store *store, const struct step *step)
{
	const struct wf_state *state = wf_store_state(store, step->span.value);

	return state->kind == WF_BLOCKED && state->stacks && !state->stall &&
			       !wf_label_has_name(store->paths->trace, state->resource)
		       ? state->stacks
		       : state->doing;
}

static wf_path add_doing(struct wf_store *store, wf_path path, const struct step *step,
			 uint64_t time)
{
	const struct wf_state *state = wf_store_state(store, step->span.value);
	const struct wf_timed_sample *sample = NULL;

	path = wf_paths_join(store->paths, path, doing_of(store, step));
	if (state->doing == store->runqueue)
		return add_holder(store->paths, path,
				  wf_store_holder(store, state->cpu, time, time + 1).name);
	if (state->doing == store->running)
		sample = wf_store_sample_near(store, step->thread, step->span.start, step->span.end,
					      time);
	return sample ? wf_paths_join(store->paths, path, sample->path) : path;
}

/* Equal steps in a row, as in a convoy, count once. */
static size_t follow(const struct drawing *drawing, struct step *steps, uint64_t time)
{
	struct wf_store *store = drawing->store;
	struct step step = *steps;
	size_t count = 1;

	for (size_t passed = 0; count < LONGEST_CHAIN && passed <= store->histories.count;
	     passed++) {
		const struct wf_hop *hop =
			step.thread ? wf_state_hop(store, wf_store_state(store, step.span.value))
				    : NULL;
		const struct step *last = &steps[count - 1];

		if (!hop)
			break;
		step = (struct step){ hop->key.path, .thread = hop->key.thread };
		if (step.thread && hop->thread) {
			step.group = wf_group_of(drawing->judge->evidence, hop->thread, hop->name);
			step.span = wf_store_span_at(store, step.thread, time);
		}
		if (count == 1 || step.group != last->group ||
		    doing_of(store, &step) != doing_of(store, last))
			steps[count++] = step;
	}
	return count;
}

static wf_path line_at(const struct drawing *drawing, uint32_t thread, uint64_t time)
{
	struct wf_store *store = drawing->store;
	struct step steps[LONGEST_CHAIN];
	wf_path path = drawing->root;

	*steps = (struct step){ .thread = thread, wf_store_span_at(store, thread, time) };
	for (size_t i = 0, count = follow(drawing, steps, time); i < count; i++) {
		if (i > FIRST_HOPS && i + LAST_HOPS < count) {
			path = wf_paths_note(store->paths, path, "[more wakers]",
					     WF_ACTIVITY_UNKNOWN);
			i = count - LAST_HOPS;
		}
		path = wf_paths_join(store->paths, path, steps[i].hop);
		if (steps[i].thread)
			path = add_doing(store, path, &steps[i], time);
	}
	return path;
}

static void look_at_wait(struct drawing *drawing, const struct wf_specimen *wait, uint64_t total)
{
	struct wf_host *host = drawing->judge->evidence->host;
	uint64_t length = wait->shown.to - wait->shown.from;
	uint64_t tries = (wf_scale(INSTANTS, wait->weight, total) + 1) *
			 WF_MIN((length - 1) / wait->ns + 1, drawing->judge->estimated
								     ? MOST_TRIES_IN_A_STORM
								     : MOST_TRIES_FOR_AN_INSTANT);
	size_t first = drawing->lines.count;
	/* Or every wait would be looked at in its middle. */
	uint64_t phase = wf_hash(&wait->start, sizeof(wait->start)) % (length / tries + 1);

	for (uint64_t i = 0; i < tries; i++) {
		uint64_t time =
			wait->shown.from + WF_MIN(wf_scale(length, i, tries) + phase, length - 1);
		struct wf_slice line = { 0 };

		if (wf_judge_instant(drawing->judge, drawing->finding, wait, time))
			line.path = line_at(drawing, wait->shown.thread, time);
		if (line.path && (!wf_host_has_patterns(host) || wf_host_keeps_line(host, &line)))
			wf_vec_push(&drawing->lines, line);
	}
	for (size_t i = first; i < drawing->lines.count; i++)
		drawing->lines.items[i].weight = wait->weight / (drawing->lines.count - first) + 1;
}

/* For time that has no chain, the cause says all that is known. */
static wf_path line_of_cause(const struct drawing *drawing, const struct wf_cause *cause)
{
	struct wf_store *store = drawing->store;
	struct wf_paths *paths = store->paths;

	if (drawing->finding->key.is_own_steal)
		return wf_paths_steal(
			paths, drawing->root,
			cause->holder ? &(struct wf_in_host){ .holder = cause->holder } : NULL);
	if (cause->kind == WF_CAUSE_THROTTLED)
		return wf_paths_throttle(paths, drawing->root, cause->stall);
	if (cause->kind == WF_CAUSE_BUSY_CPU || cause->kind == WF_CAUSE_IDLE_CPU)
		return add_holder(paths, wf_paths_join(paths, drawing->root, store->runqueue),
				  cause->holder);
	return wf_paths_note(paths, drawing->root, "[smaller chains]", WF_ACTIVITY_UNKNOWN);
}

static void draw(struct wf_judge *judge, const struct wf_finding *finding,
		 const struct wf_specimens *specimens, int32_t place)
{
	struct wf_evidence *evidence = judge->evidence;
	struct drawing drawing = { judge, evidence->store, finding,
				   .root = wf_paths_frame(evidence->store->paths, 0,
							  finding->key.group, WF_FRAME_THREAD,
							  WF_ACTIVITY_BLOCKED) };
	uint64_t total = wf_specimens_weight(specimens), found = 0, passed = 0, given = 0;

	wf_vec_for_each(specimen, specimens)
		look_at_wait(&drawing, specimen, total);
	if (!drawing.lines.count)
		wf_vec_push(
			&drawing.lines,
			(struct wf_slice){ line_of_cause(&drawing, wf_cause_at(evidence->diagnosis,
									       finding->key.cause)),
					   .weight = 1 });
	wf_vec_for_each(line, &drawing.lines)
		found += line->weight;
	wf_vec_for_each(line, &drawing.lines) {
		uint64_t weight = wf_scale(finding->ns, passed += line->weight, found) - given;

		given += weight;
		wf_host_emit(evidence->host,
			     &(struct wf_slice){ line->path, .tid = place, evidence->from,
						 evidence->from, .weight = weight });
	}
	wf_vec_free(&drawing.lines);
}

static void keep(struct wf_lanes *lanes, struct wf_excerpt wait, int effort)
{
	wf_lanes_keep(lanes, (struct wf_leg){ wait.thread, 0, wait.from, wait.to }, effort);
}

static void exhibit_finding(struct wf_judge *judge, struct wf_finding *finding, int32_t place)
{
	struct wf_evidence *evidence = judge->evidence;
	struct wf_specimens *specimens = wf_vec_slot(&judge->specimens, finding->id);

	if (!specimens)
		return;
	draw(judge, finding, specimens, place);

	const struct wf_specimen *typical = wf_typical_specimen(specimens);

	if (typical)
		finding->example = (struct wf_excerpt){
			typical->shown.thread, typical->shown.from,
			WF_MAX(typical->shown.to,
			       WF_MIN(typical->start + typical->length, evidence->to))
		};
	wf_vec_for_each(specimen, specimens)
		keep(&evidence->lanes, specimen->shown, SPANS_OF_A_SPECIMEN);
	keep(&evidence->lanes, finding->example, SPANS_OF_A_CHAIN);
}

void wf_exhibit(struct wf_judge *judge)
{
	struct wf_evidence *evidence = judge->evidence;
	const struct wf_diagnosis *diagnosis = evidence->diagnosis;
	struct wf_lanes *lanes = &evidence->lanes;
	struct wf_leading leading = wf_leading_findings(diagnosis);

	wf_vec_for_each(member, &evidence->members)
		wf_lanes_choose(lanes, member->key.thread);
	wf_lanes_add_wakers(lanes);
	for (size_t i = 0; i < leading.count; i++)
		exhibit_finding(judge, leading.items[i], (int32_t)i + 1);
	for (size_t i = 0, count = wf_count_longest(diagnosis); i < count; i++) {
		const struct wf_long_wait *wait = &diagnosis->longest[i];
		uint64_t from = lanes->trace_start + wait->start;

		keep(lanes, (struct wf_excerpt){ wait->thread, from, from + wait->length },
		     SPANS_OF_A_CHAIN);
	}
	if (wf_host_pair(evidence->host))
		wf_lanes_add_host(lanes, wf_host_pair(evidence->host));
	wf_lanes_write(lanes, diagnosis->lanes);
}
