#include "pieces.h"

#define MOST_SPANS_IF_ALL 400000
#define MOST_LONG_SPANS 60000
#define MOST_WHOLE_SUMMARIES 60000
#define WHOLE 15

/* The short spans since the last piece. */
struct summary {
	uint64_t of_kind[WF_PIECE_KINDS], length, count;
	struct wf_piece last;
};

static unsigned int class_of(uint64_t length)
{
	unsigned int power = 63 - (unsigned int)__builtin_clzll(length | 4);

	return 4 * power + (length >> (power - 2) & 3);
}

/* Moves `span` on, and gives its piece. */
static struct wf_piece next_piece(const struct wf_lane_source *source, struct wf_stretch *span)
{
	uint64_t start = span->end;

	*span = wf_track_find(source->states, start);

	bool is_unborn = wf_store_state(source->store, span->value)->kind == WF_UNBORN;

	return (struct wf_piece){
		WF_MIN(span->end, source->to) - start, span->value,
		.is_empty = is_unborn || (!span->value && (source->may_rest || !span->index)),
		.marks = span->index < source->mark_count ? source->marks[span->index] : 0
	};
}

static uint64_t end_of(const struct wf_lane_source *source)
{
	return WF_MIN(source->to, wf_track_end(source->states));
}

void wf_thinning_count(struct wf_thinning *thinning, const struct wf_lane_source *source)
{
	for (struct wf_stretch span = { .end = source->from }; span.end < end_of(source);) {
		uint64_t length = next_piece(source, &span).length;

		thinning->counts[class_of(length)]++;
		thinning->ns[class_of(length)] += length;
	}
}

void wf_thinning_settle(struct wf_thinning *thinning)
{
	uint64_t left = 0, short_ns = 0;

	for (size_t class = 0; class < WF_SPAN_CLASSES; class ++)
		left += thinning->counts[class];
	if (left <= MOST_SPANS_IF_ALL)
		return;
	for (size_t class = 0; class < WF_SPAN_CLASSES - 1 && left > MOST_LONG_SPANS; class ++) {
		left -= thinning->counts[class];
		short_ns += thinning->ns[class];
		thinning->shortest_exact = (uint64_t)(4 + (class + 1) % 4)
					   << (WF_MAX((class + 1) / 4, 2) - 2);
	}
	thinning->summary_ns = short_ns / MOST_WHOLE_SUMMARIES;
}

static void end_summary(struct summary *summary, struct wf_pieces *pieces)
{
	struct wf_piece piece = { summary->length, .is_summary = true };
	uint64_t passed = 0, given = 0;

	for (size_t kind = 0; summary->count > 1 && kind < WF_PIECE_KINDS; kind++) {
		passed += summary->of_kind[kind];
		piece.fifteenths[kind] =
			(uint8_t)((wf_scale(passed, UINT64_C(2) * WHOLE, summary->length) + 1) / 2 -
				  given);
		given += piece.fifteenths[kind];
	}
	if (summary->count)
		wf_vec_push(pieces, summary->count > 1 ? piece : summary->last);
	*summary = (struct summary){ 0 };
}

void wf_cut_pieces(const struct wf_thinning *thinning, const struct wf_lane_source *source,
		   struct wf_pieces *pieces)
{
	struct summary summary = { 0 };
	bool follows_long_one = false;

	pieces->count = 0;
	for (struct wf_stretch span = { .end = source->from }; span.end < end_of(source);) {
		struct wf_piece piece = next_piece(source, &span);
		const struct wf_state *state = wf_store_state(source->store, span.value);
		bool is_long = piece.length >= thinning->shortest_exact;

		/* A long wait keeps its time in the run queue too. */
		if (is_long || (piece.marks & WF_SPAN_IS_EXACT) ||
		    (follows_long_one && (state->flags & WF_STATE_AFTER_BLOCK))) {
			end_summary(&summary, pieces);
			wf_vec_push(pieces, piece);
		} else {
			summary.last = piece;
			summary.count++;
			summary.length += piece.length;
			if (!piece.is_empty)
				summary.of_kind[wf_piece_kind(state)] += piece.length;
			if (summary.length >= thinning->summary_ns)
				end_summary(&summary, pieces);
		}
		follows_long_one = is_long;
	}
	end_summary(&summary, pieces);
}
