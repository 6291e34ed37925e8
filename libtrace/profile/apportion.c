#include <wakeflame/profile.h>

static int by_remainder(const void *left, const void *right)
{
	const struct wf_portion *a = left, *b = right;

	if (a->remainder != b->remainder)
		return WF_COMPARE(b->remainder, a->remainder);
	return WF_COMPARE(a->id, b->id);
}

void wf_apportion(struct wf_portion *portions, size_t count, uint64_t total, uint64_t numerator,
		  uint64_t denominator)
{
	for (size_t i = 0; i < count; i++) {
		struct wf_portion *portion = &portions[i];

		portion->value = wf_scale(portion->weight, numerator, denominator);
		/* Both products may wrap; their difference does not. */
		portion->remainder = portion->weight * numerator - portion->value * denominator;
		total -= WF_MIN(total, portion->value);
	}
	if (!total || !count)
		return;
	qsort(portions, count, sizeof(*portions), by_remainder);
	for (size_t i = 0; i < WF_MIN(total, count); i++)
		portions[i].value++;
}
