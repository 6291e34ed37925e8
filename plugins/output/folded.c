#include <ctype.h>

#include <wakeflame/bytes.h>
#include <wakeflame/plugin.h>

/* The format has no escapes: ';' would split a frame, and " 123" would read as a count. */
static void add_name(struct wf_buffer *line, const char *name)
{
	size_t start = line->count;

	wf_buffer_add(line, name, strlen(name));
	for (size_t i = start; i < line->count; i++)
		if (line->items[i] == ';')
			line->items[i] = ':';

	size_t end = line->count;

	while (end > start && (isdigit(line->items[end - 1]) || line->items[end - 1] == '.'))
		end--;
	if (end > start && line->items[end - 1] == ' ')
		line->items[end - 1] = '_';
}

static struct wf_error *write_folded(const struct wf_profile *profile,
				     const struct wf_output_options *options, FILE *out)
{
	struct wf_buffer line = { 0 };
	WF_VEC(size_t) length_at_depth = { 0 };

	wf_vec_for_each(node, &profile->nodes) {
		size_t *length = wf_vec_slot(&length_at_depth, node->depth);

		if (!length)
			break;
		if (!node->depth)
			continue;
		line.count = length[-1];
		wf_buffer_add(&line, ";", node->depth > 1);
		add_name(&line, wf_profile_name(profile, node->frame));
		*length = line.count;
		if (!node->self[WF_VALUE] && !node->self[WF_BASE])
			continue;
		fwrite(line.items, 1, line.count, out);
		if (profile->compared)
			fprintf(out, " %s",
				wf_profile_value_text(profile, node->self[WF_BASE], false).text);
		fprintf(out, " %s\n",
			wf_profile_value_text(profile, node->self[WF_VALUE], false).text);
	}
	wf_vec_free(&line);
	wf_vec_free(&length_at_depth);
	return wf_memory_check();
}

const struct wf_output wf_output_folded = {
	.name = "folded",
	.summary = "a line for each stack, as FlameGraph and speedscope read",
	.extensions = ".folded .collapsed",
	.write = write_folded,
};
