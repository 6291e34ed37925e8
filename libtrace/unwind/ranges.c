#include <search.h>

#include "ranges.h"

struct piece {
	uint64_t start, end;
	uint32_t top;
};

/* The tree's pieces are disjoint, so a search may take any that overlaps as its match. */
static int by_place(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct piece *any_overlap(const struct range_index *index, uint64_t start, uint64_t end)
{
	struct piece **found =
		start < end ? tfind(&(struct piece){ start, end, 0 }, &index->pieces, by_place)
			    : NULL;

	return found ? *found : NULL;
}

static void insert(struct range_index *index, struct piece piece)
{
	struct piece *kept = piece.start < piece.end ? wf_alloc(1, sizeof(*kept)) : NULL;

	if (!kept)
		return;
	*kept = piece;
	if (!tsearch(kept, &index->pieces, by_place))
		free(kept);
}

static uint32_t add_layer(struct range_index *index, uint32_t range, uint32_t under)
{
	return wf_vec_push(&index->layers, (struct layer){ range, under })
		       ? (uint32_t)index->layers.count
		       : under;
}

/* A search finds the overlap that is nearest the root, so this recurses no deeper than the tree. */
void wf_range_index_cover(struct range_index *index, uint64_t start, uint64_t end, uint32_t range)
{
	struct piece *piece = any_overlap(index, start, end);

	if (!piece) {
		if (start < end)
			insert(index, (struct piece){ start, end, add_layer(index, range, 0) });
		return;
	}

	struct piece old = *piece;

	*piece = (struct piece){ WF_MAX(start, old.start), WF_MIN(end, old.end),
				 add_layer(index, range, old.top) };
	insert(index, (struct piece){ old.start, start, old.top });
	insert(index, (struct piece){ end, old.end, old.top });
	wf_range_index_cover(index, start, old.start, range);
	wf_range_index_cover(index, old.end, end, range);
}

static const struct layer *newer(const struct layer *a, const struct layer *b)
{
	return !a || (b && b->range > a->range) ? b : a;
}

const struct layer *wf_range_index_top(const struct range_index *index, uint64_t start,
				       uint64_t end)
{
	const struct piece *piece = any_overlap(index, start, end);

	if (!piece)
		return NULL;
	return newer(piece->top ? &index->layers.items[piece->top - 1] : NULL,
		     newer(wf_range_index_top(index, start, piece->start),
			   wf_range_index_top(index, piece->end, end)));
}

/* twalk() passes no context, and musl has no twalk_r(). */
static _Thread_local const struct walk {
	const struct range_index *index;
	void (*visit)(void *context, const struct layer *top);
	void *context;
} * walk;

static void visit_node(const void *node, VISIT order, int depth)
{
	const struct piece *piece = *(const struct piece *const *)node;

	if ((order == postorder || order == leaf) && piece->top)
		walk->visit(walk->context, &walk->index->layers.items[piece->top - 1]);
}

void wf_range_index_walk(const struct range_index *index,
			 void (*visit)(void *context, const struct layer *top), void *context)
{
	const struct walk own = { index, visit, context }, *outer = walk;

	walk = &own;
	twalk(index->pieces, visit_node);
	walk = outer;
}

void wf_range_index_free(struct range_index *index)
{
	tdestroy(index->pieces, free);
	index->pieces = NULL;
	wf_vec_free(&index->layers);
}
