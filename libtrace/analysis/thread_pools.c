#include <ctype.h>

#include <wakeflame/bytes.h>
#include <wakeflame/text.h>

#include "thread_pools.h"

#define DIGITS "0123456789"
/* Program ids that are neither a name nor a thread. */
#define ANY_PROGRAM 0
#define THE_KERNEL UINT32_MAX

struct name_facts {
	wf_name shape;	 /* with each run of digits as one 0 */
	bool is_program; /* as cc1 and sha256sum are, whose digits do not count anything */
	bool is_pooled;
	wf_name label; /* of the pool that has this name as its shape */
};

/* The names of one shape in one program. */
struct family {
	struct family_key {
		wf_name shape, executable;
		uint32_t process; /* where the executable is not known */
	} key;
	wf_name first;
};

struct search {
	struct wf_thread_pools *pools;
	WF_VEC(struct name_facts) names;
	WF_TABLE(struct family) families;
	bool knows_processes;
};

void wf_thread_pools_note(struct wf_thread_pools *pools, const struct wf_thread *thread,
			  wf_name name)
{
	struct wf_pool_candidate_key key = { thread->id, name, thread->executable };
	struct wf_pool_candidate_key *latest = wf_vec_slot(&pools->latest, thread->id);

	if (!latest || thread->idle || memcmp(latest, &key, sizeof(key)) == 0)
		return;
	*latest = key;

	struct wf_pool_candidate *candidate = wf_table_put(&pools->candidates, &key);

	if (candidate)
		candidate->thread = thread;
}

static struct name_facts *facts_of(struct search *search, wf_name name)
{
	static _Thread_local struct name_facts without_memory;

	return wf_vec_slot(&search->names, name) ?: &without_memory;
}

static wf_name shape_of(struct wf_trace *trace, wf_name name)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer shape = { 0 };

	for (const char *at = wf_trace_text(trace, name); *at; at += strspn(at, DIGITS) ?: 1)
		wf_vec_push(&shape, isdigit((unsigned char)*at) ? '0' : *at);
	return shape.count ? wf_trace_name_bytes(trace, shape.items, shape.count) : 0;
}

/* `label` with a star for each number in which `name` differs. Both have the same shape. */
static wf_name widen(struct wf_trace *trace, wf_name label, wf_name name)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer wider = { 0 };
	const char *old = wf_trace_text(trace, label);

	for (const char *at = wf_trace_text(trace, name); *at && *old;) {
		size_t length = strspn(at, DIGITS) ?: 1, old_length = strspn(old, DIGITS) ?: 1;
		bool same = length == old_length && memcmp(at, old, length) == 0;

		for (size_t i = 0; i < (same ? length : 1); i++)
			wf_vec_push(&wider, same ? at[i] : '*');
		at += length;
		old += old_length;
	}
	return wider.count ? wf_trace_name_bytes(trace, wider.items, wider.count) : 0;
}

static void survey(struct search *search)
{
	struct wf_trace *trace = search->pools->trace;

	wf_vec_for_each(candidate, &search->pools->candidates) {
		const char *program = basename(wf_trace_text(trace, candidate->key.executable));
		wf_name shape = shape_of(trace, candidate->key.name);

		search->knows_processes |= candidate->thread->leader != candidate->thread;
		facts_of(search, candidate->key.name)->shape = shape;
		facts_of(search, wf_trace_name_bytes(trace, program, WF_LONGEST_THREAD_NAME))
			->is_program = true;
	}
}

/* Without an exec in the trace, a program is a process that was there, and what it has forked. */
static uint32_t process_of(const struct search *search, const struct wf_thread *thread)
{
	if (thread->kernel)
		return THE_KERNEL;
	if (!search->knows_processes)
		return ANY_PROGRAM;
	while (thread->parent && thread->parent->id < thread->id)
		thread = thread->parent;
	return thread->leader->id;
}

static void join_family(struct search *search, const struct wf_pool_candidate *candidate)
{
	wf_name name = candidate->key.name, executable = candidate->key.executable;
	struct name_facts facts = *facts_of(search, name);

	if (facts.is_program || !strpbrk(wf_trace_text(search->pools->trace, name), DIGITS))
		return;

	struct family_key key = { facts.shape, executable,
				  executable ? 0 : process_of(search, candidate->thread) };
	struct family *family = wf_table_put(&search->families, &key);

	if (family && !family->first) {
		family->first = name;
	} else if (family && family->first != name) {
		facts_of(search, family->first)->is_pooled = true;
		facts_of(search, name)->is_pooled = true;
	}
}

static bool singles_out(const struct wf_trace *trace, const struct wf_frame_filter *filter,
			wf_name name, wf_name label)
{
	const struct wf_pattern *patterns[] = { &filter->focus, &filter->ignore, &filter->hide };
	WF_SCOPED(wf_drop_memory) char *own = wf_text_clean(wf_trace_text(trace, name));
	WF_SCOPED(wf_drop_memory) char *common = wf_text_clean(wf_trace_text(trace, label));

	for (size_t i = 0; own && common && i < WF_COUNT(patterns); i++)
		if (wf_pattern_matches(patterns[i], own) &&
		    !wf_pattern_matches(patterns[i], common))
			return true;
	return false;
}

void wf_thread_pools_finish(struct wf_thread_pools *pools, const struct wf_frame_filter *filter)
{
	struct search search = { .pools = pools };

	survey(&search);
	wf_vec_for_each(candidate, &pools->candidates)
		join_family(&search, candidate);
	for (wf_name name = 0; name < search.names.count; name++) {
		if (!search.names.items[name].is_pooled)
			continue;

		wf_name *label = &facts_of(&search, search.names.items[name].shape)->label;

		*label = *label ? widen(pools->trace, *label, name) : name;
	}
	for (wf_name name = 0; name < search.names.count; name++) {
		struct name_facts facts = search.names.items[name];
		wf_name label = facts.is_pooled ? facts_of(&search, facts.shape)->label : 0;

		if (label && !singles_out(pools->trace, filter, name, label) &&
		    wf_vec_slot(&pools->pool_of, name))
			pools->pool_of.items[name] = label;
	}
	wf_vec_free(&search.names);
	wf_table_free(&search.families);
}

void wf_thread_pools_free(struct wf_thread_pools *pools)
{
	wf_vec_free(&pools->latest);
	wf_table_free(&pools->candidates);
	wf_vec_free(&pools->pool_of);
}
