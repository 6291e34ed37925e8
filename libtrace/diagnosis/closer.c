#include "closer.h"
#include "libtrace/chains/instants.h"

#define MOST_EXCERPTS 2048
#define INSTANTS 2048
#define LONGEST_CHAIN 256
#define FEWEST_SAMPLES 5
#define SAMPLES_OF_A_CPU_USER 4096

struct holder_row {
	wf_name key;
	uint32_t instants;
};

struct look {
	struct wf_evidence *evidence;
	const struct wf_cause *cause;
	struct wf_hot_tally tally;
	WF_TABLE(struct holder_row) holders;
	uint32_t runnable_instants, distinct_samples;
	const struct wf_timed_sample *last_sample;
};

void wf_excerpts_offer(struct wf_excerpts *excerpts, struct wf_excerpt wait, uint64_t ns)
{
	excerpts->ns += ns;
	if (excerpts->until_next > ns) {
		excerpts->until_next -= ns;
		return;
	}
	if (excerpts->list.count == MOST_EXCERPTS) {
		excerpts->list.count /= 2;
		for (size_t i = 0; i < excerpts->list.count; i++)
			excerpts->list.items[i] = excerpts->list.items[2 * i];
		excerpts->spacing = excerpts->ns / excerpts->list.count;
	}
	wf_vec_push(&excerpts->list, wait);
	excerpts->until_next = excerpts->spacing;
}

/* The last user thread on the chain, if that is of the cause's group; otherwise 0. */
static uint32_t last_thread(const struct look *look, uint32_t thread, uint64_t time)
{
	struct wf_store *store = look->evidence->store;
	const struct wf_hop *last = NULL;

	for (int i = 0; i < LONGEST_CHAIN; i++) {
		const struct wf_state *state = wf_store_state_at(store, thread, time);

		if (!wf_state_waker(store, state))
			break;
		last = wf_state_hop(store, state);
		thread = last->key.thread;
	}
	return last && wf_group_of(look->evidence, last->thread, last->name) == look->cause->group
		       ? thread
		       : 0;
}

static void add_sample(struct look *look, uint32_t thread, const struct wf_excerpt *wait,
		       uint64_t time)
{
	struct wf_store *store = look->evidence->store;
	struct wf_stretch span = wf_store_span_at(store, thread, time);
	const struct wf_timed_sample *sample = wf_store_sample_near(
		store, thread, WF_MAX(span.start, wait->from), WF_MIN(span.end, wait->to), time);

	if (!sample)
		return;
	look->distinct_samples += sample != look->last_sample;
	look->last_sample = sample;
	wf_hot_add(&look->tally, sample->path);
}

static void look_at_instant(struct look *look, const struct wf_excerpt *wait, uint64_t time)
{
	struct wf_store *store = look->evidence->store;
	uint32_t thread = last_thread(look, wait->thread, time);
	const struct wf_state *state =
		thread ? wf_store_state_at(store, thread, time) : &store->unknown;

	if (state->flags & WF_STATE_STOLEN)
		return;
	if (state->kind == WF_RUNNING && look->cause->kind == WF_CAUSE_RUNNING)
		add_sample(look, thread, wait, time);
	if (state->kind != WF_RUNNABLE || state->stall || look->cause->kind != WF_CAUSE_RUNNABLE)
		return;

	wf_name holder = wf_host_pool(look->evidence->host,
				      wf_store_holder(store, state->cpu, time, time + 1).name);
	struct holder_row *row = wf_table_put(&look->holders, &holder);

	look->runnable_instants++;
	if (row)
		row->instants++;
}

static struct wf_hot_code code_if_sure(struct wf_hot_tally *tally, uint32_t distinct_samples)
{
	struct wf_hot_code code = wf_hot_finish(tally);

	return distinct_samples >= FEWEST_SAMPLES ? code : (struct wf_hot_code){ 0 };
}

void wf_look_closer(struct wf_evidence *evidence, const struct wf_excerpt *waits, size_t count,
		    struct wf_story *story)
{
	struct look look = { evidence, wf_cause_at(evidence->diagnosis, story->cause),
			     .tally.frames = &evidence->sites.frames };
	struct wf_instants instants = { 0 };
	uint64_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += waits[i].to - waits[i].from;
	for (size_t i = 0; i < count; i++) {
		wf_instants_within(&instants, wf_instants_spacing(total, INSTANTS), waits[i].from,
				   waits[i].to);
		wf_vec_for_each(instant, &instants)
			look_at_instant(&look, &waits[i], instant->time);
	}
	story->code = code_if_sure(&look.tally, look.distinct_samples);
	wf_vec_for_each(row, &look.holders)
		if (row->instants > look.runnable_instants / 2)
			story->holder = row->key;
	wf_table_free(&look.holders);
	wf_vec_free(&instants);
}

static void rank_cpu_user(struct wf_diagnosis *diagnosis, struct wf_cpu_user user)
{
	for (struct wf_cpu_user *place = diagnosis->cpu_users;
	     place < diagnosis->cpu_users + WF_CPU_USERS; place++) {
		struct wf_cpu_user placed = *place;

		if (placed.ns < user.ns) {
			*place = user;
			user = placed;
		}
	}
}

static struct wf_hot_code code_of_group(struct wf_evidence *evidence, wf_name group)
{
	struct wf_hot_tally tally = { .frames = &evidence->sites.frames };
	size_t stride = 1 + evidence->diagnosis->groups.items[group].running_ns / WF_MS /
				    SAMPLES_OF_A_CPU_USER,
	       next = 0;

	wf_vec_for_each(member, &evidence->members) {
		if (wf_group_of(evidence, member->thread, member->key.name) != group)
			continue;

		struct wf_timed_samples samples = wf_store_samples(
			evidence->store, member->key.thread, member->from, member->to);

		for (; next < samples.count; next += stride)
			wf_hot_add(&tally, samples.items[next].path);
		next -= samples.count;
	}

	return code_if_sure(&tally, tally.samples);
}

void wf_find_cpu_users(struct wf_evidence *evidence)
{
	struct wf_diagnosis *diagnosis = evidence->diagnosis;

	for (wf_name group = 0; group < diagnosis->groups.count; group++)
		rank_cpu_user(diagnosis,
			      (struct wf_cpu_user){
				      group, .ns = diagnosis->groups.items[group].running_ns });
	for (int i = 0; i < WF_CPU_USERS && diagnosis->cpu_users[i].ns; i++)
		diagnosis->cpu_users[i].code =
			code_of_group(evidence, diagnosis->cpu_users[i].group);
}
