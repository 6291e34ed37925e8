/* Turns the branches of a profile into sorted nodes with rounded values. */
#include <wakeflame/profile.h>

/* One for each branch, by its id; the root's is 0. */
struct tally {
	uint64_t self[WF_COLUMNS], total[WF_COLUMNS];
	uint32_t first_child, children; /* a range of `order` */
};

struct visit {
	uint32_t branch, parent;
};

struct builder {
	struct wf_profile *profile;
	struct tally *tallies;
	uint32_t *order; /* branch ids, by parent and then by name */
	WF_VEC(struct wf_portion) portions;
	WF_VEC(struct visit) visits;
};

static void free_builder(struct builder *builder)
{
	free(builder->tallies);
	free(builder->order);
	wf_vec_free(&builder->portions);
	wf_vec_free(&builder->visits);
}

static const struct wf_branch_key *key_of(const struct wf_profile *profile, uint32_t branch)
{
	return &profile->branches.items[branch - 1].key;
}

static int by_parent_and_name(const void *left, const void *right, void *context)
{
	const struct wf_profile *profile = context;
	const struct wf_branch_key *a = key_of(profile, *(const uint32_t *)left);
	const struct wf_branch_key *b = key_of(profile, *(const uint32_t *)right);

	if (a->parent != b->parent)
		return WF_COMPARE(a->parent, b->parent);

	const struct wf_frame *x = wf_profile_frame_at(profile, a->frame);
	const struct wf_frame *y = wf_profile_frame_at(profile, b->frame);

	if (x->name != y->name)
		return strcmp(wf_profile_name(profile, a->frame),
			      wf_profile_name(profile, b->frame));
	return x->kind != y->kind ? x->kind - y->kind : x->activity - y->activity;
}

static struct wf_error *sum_and_sort(struct builder *builder)
{
	struct wf_profile *profile = builder->profile;
	uint32_t count = (uint32_t)profile->branches.count;

	/* A branch is always newer than its parent. */
	for (uint32_t id = count; id; id--) {
		struct tally *tally = &builder->tallies[id];
		struct tally *parent = &builder->tallies[key_of(profile, id)->parent];

		for (int column = 0; column < WF_COLUMNS; column++) {
			tally->self[column] = profile->branches.items[id - 1].self[column];
			if (profile->overflowed ||
			    __builtin_add_overflow(tally->total[column], tally->self[column],
						   &tally->total[column]) ||
			    __builtin_add_overflow(parent->total[column], tally->total[column],
						   &parent->total[column]))
				return wf_fail(WF_ERR_LIMIT, "the values add up to more than 2^64");
		}
		parent->children++;
		builder->order[id - 1] = id;
	}
	qsort_r(builder->order, count, sizeof(*builder->order), by_parent_and_name, profile);
	for (uint32_t i = count; i-- > 0;)
		builder->tallies[key_of(profile, builder->order[i])->parent].first_child = i;
	return NULL;
}

/*
 * Divides a node's rounded total between itself and its children. Going down from the root, this
 * keeps every node within one unit of its exact value.
 */
static void round_children(struct builder *builder, struct tally *tally, int column,
			   uint64_t divisor)
{
	const uint32_t *children = builder->order + tally->first_child;

	if (!wf_vec_reserve(&builder->portions, tally->children + 1))
		return;

	struct wf_portion *portions = builder->portions.items;

	portions[0] = (struct wf_portion){ .weight = tally->self[column] };
	for (uint32_t i = 0; i < tally->children; i++)
		portions[i + 1] =
			(struct wf_portion){ .weight = builder->tallies[children[i]].total[column],
					     .id = i + 1 };
	wf_apportion(portions, tally->children + 1, tally->total[column], 1, divisor);
	for (uint32_t i = 0; i <= tally->children; i++) {
		size_t id = portions[i].id;

		*(id ? &builder->tallies[children[id - 1]].total[column] : &tally->self[column]) =
			portions[i].value;
	}
}

static void visit(struct builder *builder, struct visit visit, uint64_t divisor)
{
	struct wf_profile *profile = builder->profile;
	struct tally *tally = &builder->tallies[visit.branch];
	uint32_t index = (uint32_t)profile->nodes.count;
	struct wf_node node = { .parent = visit.parent, .end = index + 1 };

	if (visit.branch) {
		node.frame = key_of(profile, visit.branch)->frame;
		node.depth = profile->nodes.items[visit.parent].depth + 1;
	}
	for (int column = 0; column < WF_COLUMNS; column++) {
		if (divisor > 1)
			round_children(builder, tally, column, divisor);
		node.self[column] = tally->self[column];
		node.total[column] = tally->total[column];
	}
	if (!wf_vec_push(&profile->nodes, node))
		return;
	for (uint32_t i = tally->children; i-- > 0;) {
		uint32_t child = builder->order[tally->first_child + i];

		if (builder->tallies[child].total[WF_VALUE] ||
		    builder->tallies[child].total[WF_BASE])
			wf_vec_push(&builder->visits, (struct visit){ child, index });
	}
}

struct wf_error *wf_profile_finish(struct wf_profile *profile, uint64_t divisor)
{
	WF_TRY(wf_memory_check());

	WF_SCOPED(free_builder)
	struct builder builder = {
		.profile = profile,
		.tallies = wf_alloc(profile->branches.count + 1, sizeof(*builder.tallies)),
		.order = wf_alloc(profile->branches.count, sizeof(*builder.order)),
	};

	if (!builder.tallies || !builder.order)
		return wf_memory_check();
	WF_TRY(sum_and_sort(&builder));
	for (int column = 0; column < WF_COLUMNS; column++) {
		uint64_t *total = &builder.tallies[0].total[column];

		*total = *total / divisor + (*total % divisor >= divisor - divisor / 2);
	}
	wf_vec_push(&builder.visits, (struct visit){ 0, 0 });
	while (builder.visits.count)
		visit(&builder, builder.visits.items[--builder.visits.count], divisor);
	for (size_t i = profile->nodes.count; i-- > 1;) {
		struct wf_node *parent = &profile->nodes.items[profile->nodes.items[i].parent];

		parent->end = WF_MAX(parent->end, profile->nodes.items[i].end);
	}
	wf_table_free(&profile->branches);
	return wf_memory_check();
}
