/* A tree of frames with values: what every view produces and every output draws. */
#ifndef WAKEFLAME_PROFILE_H
#define WAKEFLAME_PROFILE_H

#include <wakeflame/filter.h>
#include <wakeflame/text.h>
#include <wakeflame/trace.h>

#define WF_MAX_LINE_DEPTH 65536

enum wf_frame_kind {
	WF_FRAME_KERNEL,
	WF_FRAME_USER,
	WF_FRAME_THREAD,
	WF_FRAME_INTERRUPT,
	WF_FRAME_HOP,  /* the "--" before a waker */
	WF_FRAME_NOTE, /* such as [runqueue] */
};

/* What was going on in a frame. Outputs colour by it. */
enum wf_activity {
	WF_ACTIVITY_RUNNING,
	WF_ACTIVITY_RUNNABLE,
	WF_ACTIVITY_BLOCKED,
	WF_ACTIVITY_WAKING,
	WF_ACTIVITY_UNKNOWN,
};

enum wf_unit {
	WF_UNIT_DEFAULT,
	WF_UNIT_SAMPLES,
	WF_UNIT_NS,
	WF_UNIT_US,
	WF_UNIT_MS,
};

const char *wf_unit_name(enum wf_unit unit);
/* The nanoseconds in one unit of time; 1 for samples. */
uint64_t wf_unit_size(enum wf_unit unit);

struct wf_frame {
	uint32_t name; /* in the profile's `names`; clean, as wf_text_clean() leaves it */
	uint16_t kind;
	uint16_t activity;
};

enum wf_column {
	WF_VALUE,
	WF_BASE, /* what the value is compared with */
	WF_COLUMNS,
};

/* A finished profile lists its nodes depth first, children by name. Node 0 is the root. */
struct wf_node {
	uint32_t frame; /* 0 for the root */
	uint32_t parent;
	uint32_t end; /* the first node after this one's descendants */
	uint32_t depth;
	uint64_t self[WF_COLUMNS], total[WF_COLUMNS];
};

/* Ids in the profile's `origin_texts`. What is not known, or not the same everywhere, is 0. */
struct wf_origin {
	uint32_t module, build_id, file;
	uint32_t line;
};

struct wf_frame_row {
	struct wf_frame key;
	struct wf_origin origin;
	bool has_origin;
	uint8_t matches; /* which patterns of the filter, as bits */
};

struct wf_branch {
	struct wf_branch_key {
		uint32_t parent, frame;
	} key;
	uint64_t self[WF_COLUMNS];
};

struct wf_call_row {
	struct wf_call {
		uint32_t caller, callee; /* ids of names */
	} key;
};

/* When and where a profile's values were recorded. All zeros is not known. */
struct wf_provenance {
	uint64_t start;	   /* the earliest, in nanoseconds since 1970 */
	uint64_t duration; /* the sum */
	char host[256];	   /* clean text; empty unless all are from this one */
	bool is_given;
};

void wf_provenance_add(struct wf_provenance *sum, uint64_t start, uint64_t duration,
		       const char *host);

/* All zeros is an empty profile. */
struct wf_profile {
	const char *title;
	char unit[32];		  /* clean text */
	unsigned int decimals;	  /* values count this power of ten of a unit */
	bool compared;		  /* it has a WF_BASE column */
	bool reversed;		  /* lines are stored innermost frame first */
	struct wf_notes remarks;  /* what is shown and what is left out */
	struct wf_notes warnings; /* what was lost or estimated */

	const struct wf_frame_filter *filter; /* applied as lines are added; may be NULL */
	bool focus_found;
	bool overflowed;
	struct wf_pool names, origin_texts;
	WF_TABLE(struct wf_frame_row) frames;
	WF_TABLE(struct wf_branch) branches; /* until it is finished */
	WF_TABLE(struct wf_call_row) inlined_calls;
	WF_VEC(struct wf_node) nodes; /* once it is finished */
	struct wf_provenance provenance;
};

/* Says which filters are in use, if any are. */
void wf_notes_add_filters(struct wf_notes *remarks, const struct wf_filter *filter);

void wf_profile_free(struct wf_profile *profile);

void wf_profile_set_unit(struct wf_profile *profile, const char *unit);
/* The value of one whole unit. */
uint64_t wf_profile_scale(const struct wf_profile *profile);
/* Such as 1234.5, or with `grouped` 1,234.5. */
struct wf_short_text wf_profile_value_text(const struct wf_profile *profile, uint64_t value,
					   bool grouped);

/* A frame's id, counting from 1. The name may be any bytes. */
uint32_t wf_profile_frame(struct wf_profile *profile, const char *name, enum wf_frame_kind kind,
			  enum wf_activity activity);

struct wf_origin_text {
	const char *module, *build_id, *file;
	uint32_t line;
};

void wf_profile_set_origin(struct wf_profile *profile, uint32_t frame,
			   const struct wf_origin_text *origin);

/* Notes that the compiler inlined one frame into another. They stay two frames in every line. */
void wf_profile_mark_inlined(struct wf_profile *profile, uint32_t caller, uint32_t callee);

void wf_reverse_frames(uint32_t *frames, size_t count);

/* Whether the filter lets a line of these frames in. */
bool wf_profile_keeps(struct wf_profile *profile, const uint32_t *frames, size_t count);

/*
 * Adds nanoseconds or samples to the line of these frames, outermost first. Gives its branch, or 0.
 */
uint32_t wf_profile_add(struct wf_profile *profile, const uint32_t *frames, size_t count,
			enum wf_column column, uint64_t value);

/*
 * Adds the lines of `part`, which has no filter, to a column of `sum`. `label` marks its warnings.
 */
WF_MUST_CHECK struct wf_error *wf_profile_merge(struct wf_profile *sum, struct wf_profile *part,
						enum wf_column column, const char *label);
/* Scales the base to the total of the values. */
WF_MUST_CHECK struct wf_error *wf_profile_normalize(struct wf_profile *profile);

/* Builds `nodes`, with values divided by `divisor` and rounded so that all totals agree. */
WF_MUST_CHECK struct wf_error *wf_profile_finish(struct wf_profile *profile, uint64_t divisor);

static inline const struct wf_frame *wf_profile_frame_at(const struct wf_profile *profile,
							 uint32_t frame)
{
	return &profile->frames.items[frame - 1].key;
}

static inline const char *wf_profile_name(const struct wf_profile *profile, uint32_t frame)
{
	return frame ? wf_pool_text(&profile->names, wf_profile_frame_at(profile, frame)->name)
		     : "all";
}

struct wf_name_sum {
	const char *name; /* NULL if no node has it, and for "--" */
	uint64_t flat[WF_COLUMNS], cumulative[WF_COLUMNS]; /* recursion counts once */
	uint32_t counted_until;
};

/* One for each of a finished profile's names, by its id less one. The caller frees them. */
struct wf_name_sum *wf_profile_sum_by_name(const struct wf_profile *profile);

struct wf_portion {
	uint64_t weight; /* given */
	uint64_t value;	 /* the result */
	uint64_t remainder;
	size_t id; /* the caller's; among equal remainders the lowest gains */
};

/*
 * Sets each value to weight * numerator / denominator, rounded down or up so that the values add
 * up to `total`: the largest remainders go up. Reorders the portions.
 */
void wf_apportion(struct wf_portion *portions, size_t count, uint64_t total, uint64_t numerator,
		  uint64_t denominator);

#endif
