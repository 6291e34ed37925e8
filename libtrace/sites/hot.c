#include "hot.h"

/* V8 marks each compilation of a function with its tier, as in "JS:*render". */
static wf_name without_tier(struct wf_trace *trace, wf_name name)
{
	const char *text = wf_trace_text(trace, name), *colon = strchr(text, ':');

	return colon && colon[1] && strchr("*^~+", colon[1]) ? wf_trace_name(trace, colon + 2)
							     : name;
}

static void count(struct wf_hot_tally *tally, wf_name name, uint32_t distance, bool is_programs)
{
	struct wf_hot_row *row = wf_table_put(&tally->rows, &name);

	if (!row || row->last_sample == tally->samples)
		return;
	row->last_sample = tally->samples;
	row->samples++;
	row->distance += distance;
	row->is_programs |= is_programs;
}

void wf_hot_add(struct wf_hot_tally *tally, wf_path path)
{
	struct wf_paths *paths = tally->frames->paths;
	bool is_interpreted = false, is_in_program = false;

	tally->samples++;
	for (uint32_t distance = 0; path; path = wf_paths_last(paths, path).before) {
		struct wf_path_key frame = wf_paths_last(paths, path);
		wf_name call = frame.kind == WF_FRAME_KERNEL
				       ? wf_kernel_frame(tally->frames, frame.name).call
				       : 0;

		if (call)
			count(tally, call, distance++, false);
		if (frame.kind != WF_FRAME_USER)
			continue;

		enum wf_frame_code code = wf_user_frame(tally->frames, frame.name).code;

		is_interpreted |= code == WF_CODE_INTERPRETED;
		is_in_program |= code != WF_CODE_WRAPPER;
		/* What starts a thread or calls the program back says nothing of its work. */
		if ((code != WF_CODE_WRAPPER || !is_in_program) && code != WF_CODE_STRIPPED &&
		    *wf_trace_text(paths->trace, frame.name) != '[')
			count(tally, without_tier(paths->trace, frame.name), distance,
			      code == WF_CODE_NAMED);
		distance++;
	}
	tally->interpreted += is_interpreted;
}

static const struct wf_hot_row *innermost(const struct wf_hot_tally *tally,
					  const struct wf_hot_row *callee)
{
	const struct wf_hot_row *best = NULL;

	wf_vec_for_each(row, &tally->rows)
		if (row->samples > tally->samples / 2 && row != callee &&
		    (!callee || row->is_programs) &&
		    (!best || row->distance * best->samples < best->distance * row->samples))
			best = row;
	return best;
}

struct wf_hot_code wf_hot_finish(struct wf_hot_tally *tally)
{
	const struct wf_hot_row *first = innermost(tally, NULL),
				*second = first ? innermost(tally, first) : NULL;
	struct wf_hot_code code = { first ? first->key : 0, .caller = second ? second->key : 0 };

	code.function = first && first->is_programs ? code.innermost : code.caller;
	code.lacks_names = !code.function && tally->interpreted > tally->samples / 2;
	wf_table_free(&tally->rows);
	tally->samples = tally->interpreted = 0;
	return code;
}
