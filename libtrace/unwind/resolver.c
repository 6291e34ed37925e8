#include "resolver.h"

#define COLLECTION_INTERVAL (2 * WF_SECOND)

/* A walk is cached under a key of these words, followed by its addresses. */
enum walk_word {
	WALK_VIEW,
	WALK_TRAITS,
	WALK_ADDRESSES,
};

bool wf_resolver_wants(struct wf_resolver *resolver, const struct wf_event *event)
{
	if (!wf_event_is_sample(event) && event->type != WF_EVENT_SWITCH &&
	    (event->type != WF_EVENT_WAKING || event->context >= WF_CONTEXT_HARDIRQ))
		return false;
	return !(wf_stack_parts(&resolver->kernel_stacks, resolver->trace, event->stack).roles &
		 WF_ROLE_EXEC);
}

static void add_marker(struct wf_resolver *resolver, const char *name, uint32_t culprit)
{
	struct wf_trace *trace = resolver->trace;
	struct wf_location marker = {
		.function = wf_trace_name(trace, name),
		.module = culprit ? trace->locations.items[culprit - 1].key.module : 0
	};

	wf_vec_push(&resolver->locations, wf_trace_location(trace, &marker));
}

/* Fills `locations`, innermost first. */
static void locate(const struct view *view, const uint64_t *addresses, size_t count,
		   struct unwound unwound)
{
	struct wf_resolver *resolver = view->resolver;
	struct code_frame frame, last = { 0 };
	bool callee_keeps_fp = false;
	uint32_t culprit = 0;
	size_t taken = 0;

	for (; taken < count && wf_view_frame(view, addresses[taken], &frame); taken++) {
		bool after_hole = taken >= unwound.sure && !last.rule.keeps_fp;

		/* The same program must have the same root, however its stack was walked. */
		unwound.whole |= taken && frame.starts_program;
		if ((taken && frame.starts_program) ||
		    (after_hole && !wf_view_follows_call(view, addresses[taken])))
			break;
		if (after_hole)
			add_marker(resolver, WF_FRAMES_MISSING, last.location);
		wf_vec_push(&resolver->locations, frame.location);
		if (frame.is_main)
			return;
		callee_keeps_fp = last.rule.keeps_fp;
		last = frame;
		if (!taken || !frame.rule.keeps_fp)
			culprit = frame.location;
	}
	if (!taken || unwound.whole || last.starts_program)
		return;

	bool ran_astray = taken < count && addresses[taken] != UINT64_MAX;

	/* If only the outermost frame lacks a frame pointer, it is likely a thread's start. */
	if (unwound.cut || (last.rule.keeps_fp ? ran_astray : !callee_keeps_fp))
		add_marker(resolver, WF_TRUNCATED, culprit);
	else if (unwound.at_limit && taken == count)
		add_marker(resolver, WF_TRUNCATED, 0);
}

static wf_stack resolve(const struct view *view, const struct wf_raw_stack *raw,
			struct recent_stack *notes)
{
	struct wf_resolver *resolver = view->resolver;

	if (!wf_vec_reserve(&resolver->walk, WALK_ADDRESSES + 1))
		return 0;
	resolver->walk.count = WALK_ADDRESSES;

	struct unwound unwound = wf_unwind(view, raw, notes);
	uint64_t *words = resolver->walk.items;

	words[WALK_VIEW] = notes->view;
	words[WALK_TRAITS] =
		unwound.sure << 3 | unwound.at_limit << 2 | unwound.cut << 1 | unwound.whole;

	uint32_t id =
		wf_pool_intern(&resolver->walks, words, resolver->walk.count * sizeof(*words));
	wf_stack stack = id ? resolver->walks.blobs.items[id - 1].value : 0;

	if (!id || stack)
		return stack;
	resolver->locations.count = 0;
	locate(view, words + WALK_ADDRESSES,
	       WF_MIN(resolver->walk.count - WALK_ADDRESSES, WF_MAX_STACK_DEPTH / 2 - 1), unwound);
	while (resolver->locations.count)
		stack = wf_trace_call(resolver->trace, stack,
				      resolver->locations.items[--resolver->locations.count]);
	return resolver->walks.blobs.items[id - 1].value = stack;
}

static bool is_repeat(const struct recent_stack *recent, const struct wf_raw_stack *raw,
		      uint64_t view)
{
	if (!recent->stack || recent->view != view || recent->depth != raw->depth ||
	    recent->memory_size != wf_cursor_left(&raw->memory) ||
	    memcmp(&recent->registers, &raw->registers, sizeof(raw->registers)) != 0)
		return false;
	for (uint32_t i = 0; i < recent->reads; i++)
		if (memcmp(raw->memory.at + recent->read[i].offset, &recent->read[i].value,
			   sizeof(uint64_t)) != 0)
			return false;
	return memcmp(recent->chain, raw->chain, raw->depth * sizeof(*raw->chain)) == 0;
}

wf_stack wf_resolver_stack(struct wf_resolver *resolver, const struct wf_raw_stack *raw)
{
	struct wf_space *space = wf_spaces_find(&resolver->spaces, raw->pid, raw->time);

	if (space && space->possible_copy)
		wf_space_check_possible_copy(&resolver->spaces, space);

	struct view view = { resolver, space, space ? wf_space_view(space, raw->time) : 0 };

	if (!space || !raw->depth)
		return 0;
	wf_space_turn_to(&resolver->spaces, space, raw->time);

	uint64_t id = (uint64_t)view.number << 32 | space->jit_updates;
	uint64_t mix =
		raw->chain[0] + raw->chain[raw->depth > 1] * 3 + raw->registers.sp + (id >> 32);
	struct recent_stack *recent =
		&resolver->recent[mix * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_STACK_BITS)];

	if (is_repeat(recent, raw, id))
		return recent->stack;
	recent->stack = recent->reads = 0;
	recent->view = id;

	wf_stack stack = resolve(&view, raw, recent);

	if (raw->depth <= RECENT_DEPTH && recent->reads <= RECENT_READS) {
		recent->stack = stack;
		recent->depth = (uint32_t)raw->depth;
		recent->memory_size = wf_cursor_left(&raw->memory);
		recent->registers = raw->registers;
		memcpy(recent->chain, raw->chain, raw->depth * sizeof(*raw->chain));
	}
	return stack;
}

void wf_resolver_next_round(struct wf_resolver *resolver, uint64_t horizon)
{
	if (horizon < resolver->last_collection + COLLECTION_INTERVAL)
		return;
	resolver->last_collection = horizon;
	wf_spaces_collect(&resolver->spaces, horizon);
}

void wf_resolver_forget_ids(struct wf_resolver *resolver)
{
	wf_table_free(&resolver->frames);
	wf_pool_free(&resolver->walks);
	wf_vec_free(&resolver->kernel_stacks);
	memset(resolver->recent, 0, sizeof(resolver->recent));
}

size_t wf_resolver_memory(const struct wf_resolver *resolver)
{
	return wf_table_memory(&resolver->frames) + wf_pool_memory(&resolver->walks) +
	       resolver->kernel_stacks.capacity * sizeof(struct wf_stack_parts);
}

void wf_resolver_free(struct wf_resolver *resolver)
{
	wf_resolver_forget_ids(resolver);
	wf_vec_free(&resolver->walk);
	wf_vec_free(&resolver->locations);
	wf_spaces_free(&resolver->spaces);
}
