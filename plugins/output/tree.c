/*
 * The heaviest stacks as an indented tree. A row's figure is that of the stack to its last frame.
 */
#include <wakeflame/kernel.h>

#include "heading.h"

#define USUAL_COLUMNS 120
#define NARROWEST_TEXT 24
#define FEWEST_ROWS 8
/* A frame joins its caller's row if it has this much of the row's first frame. */
#define SAME_ROW_PERCENT 90
#define SMALLEST_PART 1000
#define CALLS " \u203a "
#define CALLED_BY " \u2039 "
#define ELLIPSIS "\u2026"
#define STEP_COLUMNS 3

/* A node of the tree without the kernel's boilerplate. The root has the id 0, and no row. */
struct twig {
	struct twig_key {
		uint32_t parent, frame;
	} key;
	uint64_t total[WF_COLUMNS], weight;
	uint32_t first_child, sibling; /* by falling weight */
};

struct pending {
	uint32_t twig, indent;
};

struct tree {
	const struct wf_profile *profile;
	const struct wf_output_options *options;
	WF_TABLE(struct twig) twigs;
	uint32_t first_child;
	uint64_t least; /* weight that is shown */
	WF_VEC(uint32_t) row;
	WF_VEC(struct pending) pending;
	int value_width;
};

static struct twig *twig_at(const struct tree *tree, uint32_t id)
{
	return &tree->twigs.items[id - 1];
}

static const struct wf_frame *frame_at(const struct tree *tree, uint32_t twig)
{
	return wf_profile_frame_at(tree->profile, twig_at(tree, twig)->key.frame);
}

static void grow_twigs(struct tree *tree)
{
	const struct wf_profile *profile = tree->profile;
	WF_SCOPED(wf_drop_memory)
	uint32_t *placed = wf_alloc(profile->nodes.count, sizeof(*placed));
	WF_SCOPED(wf_drop_memory)
	bool *is_folded = wf_alloc(profile->frames.count + 1, sizeof(*is_folded));

	for (uint32_t frame = 1; is_folded && frame <= profile->frames.count; frame++)
		is_folded[frame] = wf_kernel_is_boilerplate(wf_profile_name(profile, frame));
	for (size_t i = 1; placed && is_folded && i < profile->nodes.count; i++) {
		const struct wf_node *node = &profile->nodes.items[i];
		struct twig_key key = { placed[node->parent], node->frame };
		/* In a reversed profile, those that come first are where the time was spent. */
		struct twig *twig = is_folded[node->frame] && key.parent
					    ? NULL
					    : wf_tree_put(&tree->twigs, key.parent, &key);

		placed[i] = twig ? wf_table_id(&tree->twigs, twig) : key.parent;
		for (int column = 0; twig && column < WF_COLUMNS; column++) {
			twig->total[column] += node->total[column];
			twig->weight = WF_MAX(twig->weight, twig->total[column]);
		}
	}
}

static int by_rising_weight(const void *left, const void *right)
{
	const struct twig *a = *(struct twig *const *)left, *b = *(struct twig *const *)right;

	return WF_COMPARE(a->weight, b->weight) ?: WF_COMPARE(b, a);
}

static void link_twigs(struct tree *tree)
{
	WF_VEC(struct twig *) order = { 0 };

	wf_vec_for_each(twig, &tree->twigs)
		if (twig->weight >= tree->least)
			wf_vec_push(&order, twig);
	wf_vec_sort(&order, by_rising_weight);
	wf_vec_for_each(twig, &order) {
		uint32_t *first = (*twig)->key.parent
					  ? &twig_at(tree, (*twig)->key.parent)->first_child
					  : &tree->first_child;

		(*twig)->sibling = *first;
		*first = wf_table_id(&tree->twigs, *twig);
	}
	wf_vec_free(&order);
}

static bool is_shown(const struct tree *tree, uint32_t twig)
{
	return twig && twig_at(tree, twig)->weight >= tree->least;
}

static bool is_hop(const struct tree *tree, uint32_t twig)
{
	return frame_at(tree, twig)->kind == WF_FRAME_HOP;
}

static bool is_name(const struct tree *tree, uint32_t twig)
{
	return frame_at(tree, twig)->kind == WF_FRAME_THREAD ||
	       frame_at(tree, twig)->kind == WF_FRAME_INTERRUPT;
}

/* Each waker starts a row, and its name ends that. Returns the last twig. */
static uint32_t fill_row(struct tree *tree, uint32_t first)
{
	tree->row.count = 0;
	for (uint32_t last = first;;) {
		uint32_t next = twig_at(tree, last)->first_child;

		wf_vec_push(&tree->row, last);
		if (!is_shown(tree, next) || is_shown(tree, twig_at(tree, next)->sibling) ||
		    is_hop(tree, next) || (is_name(tree, last) && last != first) ||
		    wf_percent(twig_at(tree, next)->weight, twig_at(tree, first)->weight) <
			    SAME_ROW_PERCENT)
			return last;
		last = next;
	}
}

static const char *name_in_row(const struct tree *tree, size_t place)
{
	uint32_t twig = tree->row.items[place];

	return is_hop(tree, twig) ? "\u2190"
				  : wf_profile_name(tree->profile, twig_at(tree, twig)->key.frame);
}

static void write_frame(const struct tree *tree, size_t place, size_t room, FILE *out)
{
	static const char *const colours[] = { [WF_ACTIVITY_RUNNING] = "33",
					       [WF_ACTIVITY_RUNNABLE] = "32",
					       [WF_ACTIVITY_BLOCKED] = "39",
					       [WF_ACTIVITY_WAKING] = "36",
					       [WF_ACTIVITY_UNKNOWN] = "39" };
	const struct wf_frame *frame = frame_at(tree, tree->row.items[place]);
	const char *name = name_in_row(tree, place);
	size_t columns = wf_text_columns(name);
	/* This errs on the short side if some characters are wide. */
	size_t size =
		columns <= room
			? strlen(name)
			: wf_text_prefix(name,
					 (room - 1) / (columns > wf_text_length(name) ? 2 : 1));

	if (tree->options->has_colour)
		fprintf(out, "\033[%s%sm", is_name(tree, tree->row.items[place]) ? "1;" : "",
			frame->kind == WF_FRAME_INTERRUPT ? "35" : colours[frame->activity]);
	fprintf(out, "%.*s%s%s", (int)size, name, name[size] ? ELLIPSIS : "",
		tree->options->has_colour ? "\033[0m" : "");
}

/* A waker's frames come innermost first. */
static const char *step_before(const struct tree *tree, size_t place)
{
	bool is_waking = frame_at(tree, tree->row.items[place - 1])->activity == WF_ACTIVITY_WAKING;
	uint32_t twig = tree->row.items[place];

	if (is_hop(tree, tree->row.items[place - 1]))
		return " ";
	while (is_waking && twig && !is_hop(tree, twig))
		twig = twig_at(tree, twig)->key.parent;
	return (is_waking && twig) != tree->profile->reversed ? CALLED_BY : CALLS;
}

/* The more that a frame tells, the later it is left out. */
static size_t worth(const struct tree *tree, size_t place)
{
	const size_t count = tree->row.count;
	uint16_t kind = frame_at(tree, tree->row.items[place])->kind;
	bool is_waker = is_hop(tree, tree->row.items[0]);
	size_t inner = is_waker ? place - 1 : place + 1;
	bool ends_kind = inner >= count || frame_at(tree, tree->row.items[inner])->kind != kind;

	if (place + 1 == count || kind == WF_FRAME_HOP || kind == WF_FRAME_THREAD)
		return 4 * count;
	if (kind != WF_FRAME_KERNEL && kind != WF_FRAME_USER)
		return 3 * count;
	return (is_waker ? count - place : place) +
	       (ends_kind || kind == WF_FRAME_USER ? count : 0);
}

static size_t width_of(const struct tree *tree, const bool *is_left_out)
{
	size_t width = 0;

	for (size_t i = 0; i < tree->row.count; i++)
		if (!is_left_out[i] || !i || !is_left_out[i - 1])
			width += (i ? STEP_COLUMNS : 0) +
				 (is_left_out[i] ? 1 : wf_text_columns(name_in_row(tree, i)));
	return width;
}

static void write_frames(const struct tree *tree, size_t room, FILE *out)
{
	size_t count = tree->row.count, width = 0;
	WF_SCOPED(wf_drop_memory) bool *is_left_out = wf_alloc(count, sizeof(*is_left_out));
	WF_SCOPED(wf_drop_memory) bool *is_tried = wf_alloc(count, sizeof(*is_tried));

	if (!is_left_out || !is_tried)
		return;
	for (size_t i = 0; i + 1 < count; i++)
		is_left_out[i] = true;
	for (size_t round = 0; round < WF_MIN(count - 1, room); round++) {
		size_t best = count;

		for (size_t i = 0; i + 1 < count; i++)
			if (!is_tried[i] && (best == count || worth(tree, i) > worth(tree, best)))
				best = i;
		is_tried[best] = true;
		is_left_out[best] = false;
		is_left_out[best] =
			width_of(tree, is_left_out) > room && !is_hop(tree, tree->row.items[best]);
	}
	for (size_t i = 0; i < count; i++) {
		if (is_left_out[i] && i && is_left_out[i - 1])
			continue;
		fputs(i ? step_before(tree, i) : "", out);
		width += i ? STEP_COLUMNS : 0;
		if (is_left_out[i])
			fputs(ELLIPSIS, out);
		else
			write_frame(tree, i, room - WF_MIN(width, room - 2), out);
		width += is_left_out[i] ? 1 : wf_text_columns(name_in_row(tree, i));
	}
}

static void write_row(const struct tree *tree, const struct twig *last, size_t indent, FILE *out)
{
	const struct wf_profile *profile = tree->profile;
	size_t columns = tree->options->columns ?: USUAL_COLUMNS;
	int used =
		fprintf(out, "%5.1f%% %*s  ",
			wf_percent(last->total[WF_VALUE], profile->nodes.items[0].total[WF_VALUE]),
			tree->value_width,
			wf_profile_value_text(profile, last->total[WF_VALUE], true).text);

	if (profile->compared)
		used += fprintf(out, "was %*s  ", tree->value_width,
				wf_profile_value_text(profile, last->total[WF_BASE], true).text);

	size_t room = WF_MAX(columns - WF_MIN(columns, (size_t)WF_MAX(used, 0)), NARROWEST_TEXT);

	indent = WF_MIN(indent, room - NARROWEST_TEXT);
	fprintf(out, "%*s", (int)indent, "");
	write_frames(tree, room - indent, out);
	fputc('\n', out);
}

/* Without `out`, it only counts the rows. */
static size_t walk(struct tree *tree, FILE *out)
{
	size_t rows = 0;

	for (wf_vec_push(&tree->pending, (struct pending){ tree->first_child, 0 });
	     tree->pending.count;) {
		struct pending next = tree->pending.items[--tree->pending.count];

		if (!is_shown(tree, next.twig))
			continue;

		const struct twig *last = twig_at(tree, fill_row(tree, next.twig));

		if (out && tree->row.count)
			write_row(tree, last, next.indent, out);
		rows++;
		wf_vec_push(&tree->pending,
			    (struct pending){ twig_at(tree, next.twig)->sibling, next.indent });
		wf_vec_push(&tree->pending, (struct pending){ last->first_child, next.indent + 1 });
	}
	return rows;
}

static void prune(struct tree *tree, size_t rows)
{
	uint64_t heaviest = tree->first_child ? twig_at(tree, tree->first_child)->weight : 0;

	while (tree->least < heaviest && walk(tree, NULL) > rows)
		tree->least = WF_MIN(tree->least + tree->least / 8 + 1, heaviest);
}

static void free_tree(struct tree *tree)
{
	wf_table_free(&tree->twigs);
	wf_vec_free(&tree->row);
	wf_vec_free(&tree->pending);
}

/* On a terminal, the heading has to fit too. */
static size_t rows_for_tree(const struct wf_profile *profile,
			    const struct wf_output_options *options)
{
	const struct wf_notes *notes[] = { &profile->remarks, &profile->warnings };
	size_t used = 3 + !!options->subtitle;

	for (size_t i = 0; options->columns && i < WF_COUNT(notes); i++)
		wf_vec_for_each(note, notes[i])
			used += (strlen("Warning: ") + strlen(*note)) / options->columns + 1;
	return options->columns ? WF_MAX(options->rows - WF_MIN(options->rows, used),
					 WF_MIN(options->rows, FEWEST_ROWS))
				: options->rows;
}

static struct wf_error *write_tree(const struct wf_profile *profile,
				   const struct wf_output_options *options, FILE *out)
{
	const uint64_t *totals = profile->nodes.items[0].total;
	uint64_t largest = WF_MAX(totals[WF_VALUE], totals[WF_BASE]);
	WF_SCOPED(free_tree)
	struct tree tree = { profile, options,
			     .least = options->rows ? largest / SMALLEST_PART + 1 : 1 };
	bool is_pruned = false;

	tree.value_width = (int)(strlen(wf_profile_value_text(profile, largest, true).text) +
				 profile->decimals);
	grow_twigs(&tree);
	link_twigs(&tree);
	WF_TRY(wf_memory_check());
	if (options->rows)
		prune(&tree, rows_for_tree(profile, options));
	write_heading(profile, options, out);
	fputc('\n', out);
	walk(&tree, out);
	wf_vec_for_each(twig, &tree.twigs)
		is_pruned |= twig->weight < tree.least;
	if (is_pruned)
		fprintf(out, "(none below %.1f%%; --rows 0 shows all)\n",
			wf_percent(tree.least, largest));
	return wf_memory_check();
}

const struct wf_output wf_output_tree = {
	.name = "tree",
	.summary = "the heaviest stacks as an indented tree, for a terminal",
	.extensions = ".tree",
	.write = write_tree,
};
