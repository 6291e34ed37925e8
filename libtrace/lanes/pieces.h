/* Cuts lanes into pieces, each an exact span or a summary of short ones, few enough for a page. */
#ifndef WF_LANES_PIECES_H
#define WF_LANES_PIECES_H

#include "libtrace/chains/store.h"

/* After the kinds of span. */
#define WF_PIECE_STOLEN WF_SPAN_KINDS
#define WF_PIECE_KINDS (WF_SPAN_KINDS + 1)

/* Four for each power of two. */
#define WF_SPAN_CLASSES (64 * 4)

enum wf_span_mark {
	WF_SPAN_IS_SHOWN = 1 << 0, /* with its stack and resource: it is chosen, or on a chain */
	WF_SPAN_IS_EXACT = 1 << 1,
};

/* One lane's spans. */
struct wf_lane_source {
	struct wf_store *store;
	struct wf_track *states;
	uint64_t from, to;
	const uint8_t *marks; /* by the index of a span */
	size_t mark_count;
	bool may_rest; /* time without a state is idle, not unknown */
};

/* All zeros at first. */
struct wf_thinning {
	uint64_t counts[WF_SPAN_CLASSES], ns[WF_SPAN_CLASSES];
	uint64_t shortest_exact; /* 0 if all are exact */
	uint64_t summary_ns;
};

struct wf_piece {
	uint64_t length;
	uint32_t state; /* the store's */
	bool is_empty, is_summary;
	uint8_t marks;
	uint8_t fifteenths[WF_PIECE_KINDS]; /* of a summary */
};

struct wf_pieces {
	struct wf_piece *items;
	size_t count, capacity;
};

/* Count every lane, then settle, then cut each. The pieces start at the source's `from`. */
void wf_thinning_count(struct wf_thinning *thinning, const struct wf_lane_source *source);
void wf_thinning_settle(struct wf_thinning *thinning);
void wf_cut_pieces(const struct wf_thinning *thinning, const struct wf_lane_source *source,
		   struct wf_pieces *pieces);

static inline unsigned int wf_piece_kind(const struct wf_state *state)
{
	return state->flags & WF_STATE_STOLEN ? WF_PIECE_STOLEN : state->kind;
}

#endif
