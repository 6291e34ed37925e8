#include "resolver.h"

#define COLLECTION_INTERVAL (2 * WF_SECOND)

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
static void locate(const struct view *view, const uint64_t *words, size_t count)
{
	struct wf_resolver *resolver = view->resolver;
	uint32_t last = 0, culprit = 0;

	resolver->locations.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct code_frame *frame = wf_view_frame(view, words[i]);

		if (words[i] == WALK_HOLE) {
			add_marker(resolver, WF_FRAMES_MISSING, last);
			continue;
		}
		if (!frame || i == WF_MAX_STACK_DEPTH - 1) {
			add_marker(resolver, WF_TRUNCATED, words[i] == WALK_AT_LIMIT ? 0 : culprit);
			return;
		}
		last = frame->location;
		culprit = !i || !frame->rule.keeps_fp ? last : culprit;
		wf_vec_push(&resolver->locations, last);
	}
}

/* Of the resolver's `walk`, which starts with the view's id. Returns its id in `walks`. */
static uint32_t name_walk(const struct view *view, wf_stack *stack)
{
	struct wf_resolver *resolver = view->resolver;
	const uint64_t *words = resolver->walk.items;
	size_t count = resolver->walk.count;
	uint32_t id =
		count > 1 ? wf_pool_intern(&resolver->walks, words, count * sizeof(*words)) : 0;

	*stack = id ? resolver->walks.blobs.items[id - 1].value : 0;
	if (!id || *stack)
		return id;
	locate(view, words + 1, count - 1);
	while (resolver->locations.count)
		*stack = wf_trace_call(resolver->trace, *stack,
				       resolver->locations.items[--resolver->locations.count]);
	resolver->walks.blobs.items[id - 1].value = *stack;
	return id;
}

static bool start_walk(const struct view *view)
{
	view->resolver->walk.count = 0;
	return wf_vec_push(&view->resolver->walk, view->id);
}

wf_stack wf_view_stack(const struct view *view, struct wf_cursor walk)
{
	struct wf_resolver *resolver = view->resolver;
	size_t count = wf_cursor_left(&walk) / sizeof(uint64_t);
	wf_stack stack;

	if (!start_walk(view) || !wf_vec_reserve(&resolver->walk, count + 1))
		return 0;
	memcpy(resolver->walk.items + 1, walk.at, count * sizeof(uint64_t));
	resolver->walk.count += count;
	name_walk(view, &stack);
	return stack;
}

struct wf_cursor wf_resolver_walk(const struct wf_resolver *resolver, uint32_t walk)
{
	const struct wf_blob *blob = &resolver->walks.blobs.items[walk - 1];

	return wf_cursor_over(blob->data + sizeof(uint64_t), blob->size - sizeof(uint64_t));
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static void resolve(const struct view *view, const struct wf_raw_stack *raw,
		    struct recent_stack *notes)
{
	struct wf_resolver *resolver = view->resolver;
	struct wf_resolved *result = &notes->result;

	*result = (struct wf_resolved){ 0 };
	notes->used = notes->reads = 0;
	if (!start_walk(view))
		return;
	wf_unwind(view, raw, notes);
	result->walk = name_walk(view, &result->stack);
	result->ran_out &= result->stack != 0;
	result->hash = mix(view->space->serial, (raw->registers.sp % WF_DEPTH_PAGE) << 32);
	for (size_t i = 1; result->ran_out && i < resolver->walk.count; i++)
		result->hash = mix(result->hash, resolver->walk.items[i]);
}

static void remember_inputs(struct recent_stack *recent, const struct wf_raw_stack *raw,
			    uint64_t view)
{
	recent->depth = recent->used & WF_INPUT_CHAIN ? (uint32_t)raw->depth : 0;
	if (recent->reads + recent->depth > RECENT_WORDS) {
		recent->result.stack = 0;
		return;
	}
	recent->view = view;
	recent->ip = raw->chain[0];
	recent->memory_size = wf_cursor_left(&raw->memory);
	recent->registers = raw->registers;
	recent->lacks = raw->lacks;
	for (uint32_t i = 0; i < recent->depth; i++)
		recent->words[recent->reads + i].value = raw->chain[i];
}

static bool is_repeat(const struct recent_stack *recent, const struct wf_raw_stack *raw,
		      uint64_t view)
{
	const struct wf_registers *then = &recent->registers, *now = &raw->registers;

	if (recent->ip != raw->chain[0] || then->sp != now->sp || recent->view != view ||
	    !recent->result.stack || recent->lacks != raw->lacks ||
	    recent->memory_size != wf_cursor_left(&raw->memory) ||
	    ((recent->used & WF_INPUT_FP) && then->fp != now->fp) ||
	    ((recent->used & WF_INPUT_BX) && then->bx != now->bx) ||
	    ((recent->used & WF_INPUT_LINK) && then->link != now->link))
		return false;

	const struct recent_word *word = recent->words, *chain = word + recent->reads;

	for (const uint8_t *stack = raw->memory.at; word < chain; word++)
		if (memcmp(stack + word->offset, &word->value, sizeof(word->value)) != 0)
			return false;
	if (recent->depth && recent->depth != raw->depth)
		return false;
	for (uint32_t i = 0; i < recent->depth; i++)
		if (chain[i].value != raw->chain[i])
			return false;
	return true;
}

static inline bool find_view(struct wf_resolver *resolver, int32_t pid, uint64_t time,
			     struct view *view)
{
	struct wf_space *space = wf_spaces_find(&resolver->spaces, pid, time);

	if (!space)
		return false;
	if (space->possible_copy)
		wf_space_check_possible_copy(&resolver->spaces, space);
	wf_space_turn_to(&resolver->spaces, space, time);
	*view = (struct view){ resolver, space, .number = wf_space_view(space, time) };
	view->id = (uint64_t)view->number << 32 | space->jit_updates;
	return true;
}

bool wf_resolver_view(struct wf_resolver *resolver, int32_t pid, uint64_t time, struct view *view)
{
	return find_view(resolver, pid, time, view);
}

static wf_stack recorders_stack(struct wf_resolver *resolver)
{
	struct wf_trace *trace = resolver->trace;

	if (!resolver->recorders_stack)
		resolver->recorders_stack = wf_trace_call(
			trace, 0,
			wf_trace_location(
				trace, &(struct wf_location){
					       .function = wf_trace_name(trace, "[recorder]") }));
	return resolver->recorders_stack;
}

struct wf_resolved wf_resolver_resolve(struct wf_resolver *resolver, const struct wf_raw_stack *raw)
{
	struct view view;

	if (raw->depth && raw->pid && raw->pid == resolver->recorder)
		return (struct wf_resolved){ recorders_stack(resolver), .is_whole = true };
	if (!raw->depth || !find_view(resolver, raw->pid, raw->time, &view))
		return (struct wf_resolved){ 0 };

	size_t size = wf_cursor_left(&raw->memory);
	uint64_t place =
		raw->registers.sp ? raw->registers.sp + size : raw->chain[raw->depth > 1] * 3;
	/* A stack may be in either of two neighbouring slots. */
	size_t slot = wf_cache_slot(raw->chain[0] + place + view.number, RECENT_STACK_BITS);

	for (size_t way = 0; way < 2; way++)
		if (is_repeat(&resolver->recent[slot ^ way], raw, view.id))
			return resolver->recent[slot ^ way].result;

	struct recent_stack *recent = &resolver->recent[slot ^ (resolver->misses++ & 1)];

	resolve(&view, raw, recent);

	struct wf_resolved result = recent->result;

	result.is_fresh = true;
	remember_inputs(recent, raw, view.id);
	return result;
}

void wf_resolver_next_round(struct wf_resolver *resolver, uint64_t horizon)
{
	resolver->spaces.files.round++;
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
	resolver->recorders_stack = 0;
	memset(resolver->known, 0, sizeof(resolver->known));
	memset(resolver->variables, 0, sizeof(resolver->variables));
	for (size_t i = 0; i < WF_COUNT(resolver->recent); i++)
		resolver->recent[i].result.stack = 0;
}

size_t wf_resolver_memory(const struct wf_resolver *resolver)
{
	return wf_table_memory(&resolver->frames) + wf_pool_memory(&resolver->walks) +
	       resolver->kernel_stacks.capacity * sizeof(struct wf_stack_parts);
}

void wf_resolver_free(struct wf_resolver *resolver)
{
	wf_resolver_forget_ids(resolver);
	wf_vec_free(&resolver->roots);
	wf_vec_free(&resolver->walk);
	wf_vec_free(&resolver->depths);
	wf_vec_free(&resolver->locations);
	wf_spaces_free(&resolver->spaces);
}
