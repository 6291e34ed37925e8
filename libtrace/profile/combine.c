/* Sums and comparisons of profiles that are not yet finished. */
#include <wakeflame/profile.h>

static void add_decimals(struct wf_profile *profile, unsigned int decimals)
{
	for (; profile->decimals < decimals; profile->decimals++)
		wf_vec_for_each(branch, &profile->branches)
			for (int column = 0; column < WF_COLUMNS; column++)
				profile->overflowed |= __builtin_mul_overflow(
					branch->self[column], 10, &branch->self[column]);
}

static void copy_lines(struct wf_profile *sum, const struct wf_profile *part, enum wf_column column)
{
	WF_VEC(uint32_t) renamed = { 0 }, frames = { 0 };

	wf_vec_for_each(frame, &part->frames)
		wf_vec_push(&renamed,
			    wf_profile_frame(sum, wf_pool_text(&part->names, frame->key.name),
					     frame->key.kind, frame->key.activity));
	wf_vec_for_each(branch, &part->branches) {
		if (!renamed.items || renamed.count < part->frames.count ||
		    (!branch->self[WF_VALUE] && !branch->self[WF_BASE]))
			continue;
		frames.count = 0;
		for (uint32_t id = wf_table_id(&part->branches, branch); id;
		     id = part->branches.items[id - 1].key.parent)
			wf_vec_push(&frames,
				    renamed.items[part->branches.items[id - 1].key.frame - 1]);
		wf_reverse_frames(frames.items, frames.count);
		wf_profile_add(sum, frames.items, frames.count, column, branch->self[WF_VALUE]);
		wf_profile_add(sum, frames.items, frames.count, WF_BASE, branch->self[WF_BASE]);
	}
	wf_vec_free(&renamed);
	wf_vec_free(&frames);
}

static uint32_t same_name(struct wf_profile *sum, const struct wf_profile *part, uint32_t name)
{
	return wf_profile_frame(sum, wf_pool_text(&part->names, name), WF_FRAME_USER,
				WF_ACTIVITY_RUNNING);
}

void wf_provenance_add(struct wf_provenance *sum, uint64_t start, uint64_t duration,
		       const char *host)
{
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(host ?: "");
	bool fits = clean && strlen(clean) < sizeof(sum->host);

	if (!fits || (sum->is_given && strcmp(sum->host, clean) != 0))
		*sum->host = '\0';
	else
		memcpy(sum->host, clean, strlen(clean) + 1);
	if (start && (!sum->start || start < sum->start))
		sum->start = start;
	sum->duration += duration;
	sum->is_given = true;
}

struct wf_error *wf_profile_merge(struct wf_profile *sum, struct wf_profile *part,
				  enum wf_column column, const char *label)
{
	WF_TRY(wf_memory_check());
	if (sum->frames.count && strcmp(sum->unit, part->unit) != 0)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "its unit ('%s') is not that of the files before it ('%s')",
			       part->unit, sum->unit);
	if (sum->frames.count && sum->compared != part->compared)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "files with one count and with two cannot be summed");
	memcpy(sum->unit, part->unit, sizeof(sum->unit));
	sum->compared = part->compared;
	add_decimals(sum, part->decimals);
	add_decimals(part, sum->decimals);
	sum->overflowed |= part->overflowed;
	copy_lines(sum, part, column);
	if (column == WF_VALUE)
		wf_provenance_add(&sum->provenance, part->provenance.start,
				  part->provenance.duration, part->provenance.host);
	wf_vec_for_each(call, &part->inlined_calls)
		wf_profile_mark_inlined(sum, same_name(sum, part, call->key.caller),
					same_name(sum, part, call->key.callee));
	wf_vec_for_each(remark, &part->remarks)
		wf_notes_add(&sum->remarks, "%s", *remark);
	wf_notes_add_all(&sum->warnings, &part->warnings, label);
	return wf_memory_check();
}

struct wf_error *wf_profile_normalize(struct wf_profile *profile)
{
	WF_SCOPED(wf_drop_memory)
	struct wf_portion *portions = wf_alloc(profile->branches.count, sizeof(*portions));
	uint64_t total = 0, base = 0;

	if (!portions)
		return wf_memory_check();
	for (size_t i = 0; i < profile->branches.count; i++) {
		portions[i] =
			(struct wf_portion){ .weight = profile->branches.items[i].self[WF_BASE],
					     .id = i };
		profile->overflowed |= __builtin_add_overflow(
			total, profile->branches.items[i].self[WF_VALUE], &total);
		profile->overflowed |= __builtin_add_overflow(base, portions[i].weight, &base);
	}
	if (!total || !base || profile->overflowed)
		return NULL;
	wf_apportion(portions, profile->branches.count, total, total, base);
	for (size_t i = 0; i < profile->branches.count; i++)
		profile->branches.items[portions[i].id].self[WF_BASE] = portions[i].value;
	wf_notes_add(&profile->remarks, "the base is scaled by %.3g", (double)total / (double)base);
	return NULL;
}
