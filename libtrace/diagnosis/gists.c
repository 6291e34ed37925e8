#include "gists.h"
#include "wording.h"

/*
 * Threads that are in no pool can pass a lock on in ever new orders. Past this, names are dropped.
 */
#define MOST_GISTS 100000
#define MOST_LINES 200000

/* The steps of exact division. Some can be spent at once, and the rest accrue wait by wait. */
#define STEPS_AT_ONCE 2000000
#define STEPS_FOR_A_SPAN 2
#define STEPS_FOR_A_WAIT 16
#define INSTANTS 300000

/* Whoever comes next is a stranger to the wait, so what that one was doing is no cause. */
static bool is_resting(struct wf_sites *sites, const struct wf_state *state,
		       const struct wf_site_row *row)
{
	if (row->site.words.purpose != WF_FOR_EVENTS || (state->flags & WF_STATE_IS_ERRAND))
		return row->site.words.purpose == WF_FOR_CALLER;
	return sites->spots.items[row->spot - 1].serves_many &&
	       ((state->flags & WF_STATE_SERVES) || wf_timed_out(sites, state));
}

static struct wf_doing describe_blocked(const struct wf_gists *gists, const struct wf_state *state)
{
	struct wf_sites *sites = &gists->evidence->sites;
	const struct wf_site_row *row = wf_site_of(sites, wf_store_state_id(sites->store, state));
	const struct wf_site *site = &row->site;
	struct wf_doing doing = { is_resting(sites, state, row) ? WF_CAUSE_RESTING : WF_CAUSE_CALL,
				  wf_words_by_habit(gists->habits, row),
				  .is_disk = site->is_disk,
				  .lacks_waker = !state->hop && site->words.purpose != WF_FOR_TIME,
				  .timed_out = !(site->flags & WF_RULE_NAMES_CALL) &&
					       site->words.purpose != WF_FOR_TIME &&
					       site->words.purpose != WF_FOR_KERNEL &&
					       wf_timed_out(sites, state),
				  .asks = !!(state->flags & WF_STATE_ASKS),
				  .lacks_user_stack = site->is_from_before && !site->program &&
						      !site->is_runtimes,
				  .tracing = site->is_tracing,
				  .schedules = !!(site->flags & WF_RULE_SCHEDULES) };

	doing.doubts = site->is_truncated << WF_DOUBT_TRUNCATED |
		       (site->is_interpreted && !site->words.function) << WF_DOUBT_UNNAMED;
	return doing;
}

static uint32_t label_doing(void *context, const struct wf_state *state)
{
	struct wf_gists *gists = context;
	struct wf_host *host = gists->evidence->host;
	struct wf_doing doing = { .kind = WF_CAUSE_UNKNOWN };

	if (state->kind == WF_BLOCKED)
		doing = describe_blocked(gists, state);
	else if (state->flags & WF_STATE_STOLEN)
		doing.kind = WF_CAUSE_STEAL;
	else if (state->kind == WF_RUNNABLE)
		doing.kind = state->stall ? WF_CAUSE_THROTTLED : WF_CAUSE_RUNNABLE;
	else if (state->kind == WF_RUNNING)
		doing.kind = WF_CAUSE_RUNNING;
	doing.matches = wf_host_path_matches(host, state->doing);
	doing.stall = state->stall;
	/* A futex's address is no help on a chain, and would keep equal chains apart. */
	if (state->flags & WF_STATE_IN_HOST)
		doing.neighbour = state->resource;
	else if (wf_label_has_name(wf_host_trace(host), state->resource))
		doing.resource = state->resource;

	struct wf_doing_row *label = wf_table_put(&gists->doings, &doing);

	return wf_table_id(&gists->doings, label);
}

/* Recurses once for each event loop that an errand has passed. */
static uint32_t label_hop(void *context, const struct wf_hop *hop)
{
	struct wf_gists *gists = context;
	bool is_user = wf_is_user_hop(hop);
	struct wf_waker_key key = {
		is_user ? wf_group_of(gists->evidence, hop->thread, hop->name) : 0,
		hop->loop ? label_hop(gists, wf_store_hop(gists->evidence->store, hop->loop)) : 0,
		is_user && !hop->is_submitter,
		is_user && !hop->is_submitter && wf_is_recorders(gists->evidence, hop->thread),
		is_user && hop->is_submitter,
		hop->key.is_inferred,
		wf_host_path_matches(gists->evidence->host, hop->key.path)
	};
	struct wf_waker_row *label = wf_table_put(&gists->wakers, &key);

	return wf_table_id(&gists->wakers, label);
}

static uint32_t intern(struct wf_gists *gists, struct wf_gist gist)
{
	struct wf_gist_row *row = wf_table_put(&gists->gists, &gist);

	return wf_table_id(&gists->gists, row);
}

/* Threads of one name that hand a lock around are named once, where they last appear. */
static void name_in_front(struct wf_diagnosis *diagnosis, struct wf_gist *gist, wf_name name)
{
	struct wf_names later = wf_names_of(diagnosis, gist->via);
	wf_name via[WF_MOST_NAMES_IN_A_CAUSE] = { name };
	size_t count = 1, dropped = later.count == WF_MOST_NAMES_IN_A_CAUSE;

	for (size_t i = 0; i < later.count; i++) {
		if (wf_names_at(later, i) == name)
			return;
		if (i >= dropped)
			via[count++] = wf_names_at(later, i);
	}
	gist->left_out = dropped ? WF_LEAVES_OUT_SOME : WF_NAMES_ALL;
	gist->via = wf_pool_intern(&diagnosis->name_lists, via, count * sizeof(*via));
}

/* User threads behind a kernel thread or an interrupt are dropped, but for a disk's user. */
static struct wf_gist after_kernel_step(struct wf_gist later, struct wf_waker_key waker,
					struct wf_doing doing)
{
	struct wf_gist gist = { .tracing = later.tracing, .matches = later.matches };

	if (waker.is_submitter) {
		gist.disk_user = waker.group;
	} else if (doing.neighbour && doing.kind != WF_CAUSE_STEAL) {
		gist.disk_user = doing.neighbour;
		gist.disk = doing.stall;
		gist.is_disk_of_host = true;
	} else if (later.disk_user && !later.last) {
		gist.is_disk_of_host = later.is_disk_of_host;
		gist.disk_user = later.disk_user;
		gist.disk = later.disk ? later.disk : doing.stall;
	}
	return gist;
}

static struct wf_gist lengthen(struct wf_gists *gists, struct wf_step step, struct wf_gist gist)
{
	struct wf_waker_key waker = gists->wakers.items[step.hop - 1].key;
	struct wf_doing doing =
		step.doing ? *wf_doing_at(gists, step.doing) : (struct wf_doing){ 0 };

	gist.tracing |= doing.tracing;
	gist.matches |= doing.matches | waker.matches;
	if (!waker.is_user)
		return after_kernel_step(gist, waker, doing);
	if (doing.kind == WF_CAUSE_RESTING)
		gist = (struct wf_gist){ .tracing = gist.tracing, .matches = gist.matches };
	gist.is_inferred |= waker.is_inferred;
	gist.has_recorder |= waker.is_recorders;
	if (gist.last && (gist.left_out == WF_LEAVES_OUT_ALL || gists->gists.count > MOST_GISTS)) {
		gist.via = gist.hold = gist.held = 0;
		gist.left_out = WF_LEAVES_OUT_ALL;
		return gist;
	}
	if (gist.last && !gist.hold && wf_is_obstacle(&doing.words)) {
		gist.hold = step.doing;
		gist.held = waker.group;
	}
	gist.last = gist.last ?: step.doing;
	/* A thread does nothing before its fork. */
	if (step.doing)
		name_in_front(gists->evidence->diagnosis, &gist, waker.group);
	while (waker.loop && gist.last) {
		waker = gists->wakers.items[waker.loop - 1].key;
		name_in_front(gists->evidence->diagnosis, &gist, waker.group);
	}
	return gist;
}

static uint32_t prepend(void *context, struct wf_step step, uint32_t rest)
{
	struct wf_gists *gists = context;
	struct wf_longer_gist_key key = { step, rest };
	struct wf_longer_gist *known = wf_table_get(&gists->longer, &key);

	if (known || wf_step_is_cut(step))
		return known ? known->gist : rest;

	struct wf_gist later = rest ? *wf_gist_at(gists, rest) : (struct wf_gist){ 0 };
	uint32_t gist = intern(gists, lengthen(gists, step, later));

	if (gists->longer.count < MOST_LINES && (known = wf_table_put(&gists->longer, &key)))
		known->gist = gist;
	return gist;
}

static uint32_t gist_of_line(struct wf_gists *gists, uint32_t line)
{
	uint32_t *gist = wf_vec_slot(&gists->by_line, line);

	if (!gist || *gist)
		return gist ? *gist : 0;
	for (struct wf_chain_line_key key = wf_chains_line(&gists->chains, line)->key; key.before;
	     key = wf_chains_line(&gists->chains, key.before)->key) {
		*gist = prepend(gists, key.step, *gist);
		gists->chains.effort--;
	}
	return *gist;
}

void wf_gists_start(struct wf_gists *gists)
{
	const struct wf_evidence *evidence = gists->evidence;
	int64_t by_size = STEPS_FOR_A_SPAN * (int64_t)evidence->store->spans;

	gists->links = wf_links_make(evidence->store,
				     &(struct wf_labeller){ label_doing, label_hop, gists });
	gists->chains = (struct wf_chains){ &gists->links, wf_host_options(evidence->host)->depth,
					    MOST_LINES, .effort = STEPS_AT_ONCE + by_size };
	gists->root = wf_chains_root(&gists->chains, 1);
	gists->effort_for_a_wait =
		STEPS_FOR_A_WAIT + by_size / (int64_t)(evidence->waits.count + 1);
	gists->follower = wf_follower_for(&gists->links, evidence->waits.ns, INSTANTS);
}

static void add_share(struct wf_gists *gists, uint32_t gist, uint64_t ns)
{
	if (!gist || !ns)
		return;

	uint32_t *place = &gists->gists.items[gist - 1].place;

	if (*place < gists->shares.count && gists->shares.items[*place].line == gist)
		gists->shares.items[*place].ns += ns;
	else if (wf_vec_push(&gists->shares, (struct wf_chain_share){ gist, ns }))
		*place = (uint32_t)gists->shares.count - 1;
}

static bool divide_exactly(struct wf_gists *gists, struct wf_link link, uint64_t from, uint64_t to)
{
	struct wf_chains *chains = &gists->chains;

	gists->lines.count = 0;
	chains->effort = WF_MAX(chains->effort, 0) + gists->effort_for_a_wait;
	if (!wf_chains_divide(chains, gists->root, link, from, to, &gists->lines))
		return false;
	wf_vec_for_each(share, &gists->lines) {
		if (chains->effort < 0)
			return false;
		add_share(gists, gist_of_line(gists, share->line), share->ns);
	}
	return true;
}

uint32_t wf_gist_of_instant(struct wf_gists *gists, uint32_t state, uint64_t time)
{
	struct wf_link link = gists->links.by_state[state];

	return link.hop ? wf_follower_summarize(&gists->follower, link, time,
						&(struct wf_summarizer){ prepend, gists })
			: intern(gists, (struct wf_gist){ 0 });
}

void wf_gists_divide(struct wf_gists *gists, uint32_t state, uint64_t from, uint64_t to)
{
	struct wf_link link = gists->links.by_state[state];

	gists->shares.count = 0;
	gists->estimated = link.hop && !divide_exactly(gists, link, from, to);
	if (!link.hop)
		add_share(gists, intern(gists, (struct wf_gist){ 0 }), to - from);
	if (!gists->estimated)
		return;
	gists->shares.count = 0;
	wf_instants_cover(&gists->instants, wf_follower_spacing(&gists->follower), from, to);
	wf_vec_for_each(instant, &gists->instants)
		add_share(gists, wf_gist_of_instant(gists, state, instant->time), instant->ns);
}

void wf_gists_free(struct wf_gists *gists)
{
	wf_table_free(&gists->doings);
	wf_table_free(&gists->wakers);
	wf_table_free(&gists->gists);
	wf_table_free(&gists->longer);
	wf_links_free(&gists->links);
	wf_chains_free(&gists->chains);
	wf_vec_free(&gists->by_line);
	wf_vec_free(&gists->lines);
	wf_follower_free(&gists->follower);
	wf_vec_free(&gists->instants);
	wf_vec_free(&gists->shares);
}
