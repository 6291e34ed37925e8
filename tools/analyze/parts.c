/* Finds the consecutive parts of rotating recordings among the files of a command. */
#include "libtrace/wft/parts.h"
#include "analyzer.h"

struct named_part {
	struct wf_part part;
	int first_place; /* among the files, of any part of its recording */
	int place;
};

struct recording_row {
	uint64_t key;
	int first_place;
};

static int by_recording_and_number(const void *left, const void *right)
{
	const struct named_part *a = left, *b = right;

	return WF_COMPARE(a->first_place, b->first_place) ?:
	       WF_COMPARE(a->part.number, b->part.number) ?: WF_COMPARE(a->place, b->place);
}

static bool follows(struct wf_part part, struct wf_part before)
{
	return before.number && part.recording == before.recording &&
	       part.number == before.number + 1;
}

struct wf_error *traces_find(struct traces *traces, char *const *files, int count, bool joins_parts)
{
	WF_VEC(struct named_part) named = { 0 };
	WF_TABLE(struct recording_row) recordings = { 0 };

	for (int i = 0; i < count; i++) {
		struct wf_part part = joins_parts && count > 1 ? wf_wft_find_part(files[i])
							       : (struct wf_part){ 0 };
		struct recording_row *row =
			part.number ? wf_table_put(&recordings, &part.recording) : NULL;

		if (row && !row->first_place)
			row->first_place = i + 1;
		wf_vec_push(&named, (struct named_part){ part, row ? row->first_place : i + 1, i });
	}
	wf_vec_sort(&named, by_recording_and_number);
	wf_vec_for_each(each, &named) {
		bool is_last = each == named.items + named.count - 1;

		wf_vec_push(&traces->paths, files[each->place]);
		if (!is_last && follows(each[1].part, each->part))
			continue;
		wf_vec_push(&traces->paths, NULL);
		traces->count++;
	}
	wf_vec_free(&named);
	wf_table_free(&recordings);
	return wf_memory_check();
}

trace_paths traces_next(trace_paths trace)
{
	while (*trace)
		trace++;
	return trace + 1;
}

void traces_free(struct traces *traces)
{
	wf_vec_free(&traces->paths);
}

trace_paths one_trace(const struct cli_command *command, struct cli_operands files,
		      struct traces *traces)
{
	if (!files.count)
		cli_expect_operands(command, files, 1);
	if (cli_finish(traces_find(traces, files.items, files.count, true)))
		exit(STATUS_FAILED);
	if (traces->count > 1) {
		trace_paths second = traces_next(traces->paths.items);
		struct wf_part last = wf_wft_find_part(second[-2]),
			       other = wf_wft_find_part(*second);

		if (!last.number || !other.number)
			cli_usage_error(command, "unexpected argument '%s'", *second);
		cli_usage_error(command, "%s does not follow %s: %s", *second, second[-2],
				other.recording != last.recording ? "it is of another recording"
				: other.number == last.number	  ? "it is the same part"
							      : "a part between them is missing");
	}
	return traces->paths.items;
}
