#include "allowance.h"

/* Of one CPU: the most that the copies take, and what they may take though no stack needs them. */
#define MOST_SHARE 0.02
#define SPARE_SHARE 0.002
#define MOST_CREDIT ((double)(20 * WF_MS))
#define CREDIT_FOR_CHECKS (MOST_CREDIT / 4)
/* A window that only checks on the estimates takes this many. */
#define COPIES_IN_A_CHECK 16
#define MEMORY_OF_NEED WF_SECOND
#define MEMORY_OF_SHARE ((double)(100 * WF_MS))

/* Nothing is known yet, and a short command gets no second chance. So copies count as needed. */
struct wf_allowance wf_allowance_at_start(uint64_t now, uint64_t price)
{
	return (struct wf_allowance){
		.price = (double)price, .credit = MOST_CREDIT, .last_pause = now, .last_need = now
	};
}

/* Returns the share of a CPU that a copy at each event would have taken since the last pause. */
static double settle(struct wf_allowance *allowance, uint64_t now)
{
	const struct wf_copy_tally *tally = &allowance->tally;
	double elapsed = (double)WF_MAX(now - allowance->last_pause, 1);
	double share = (double)tally->events * allowance->price / elapsed;
	double credit =
		allowance->credit + elapsed * MOST_SHARE - (double)tally->copies * allowance->price;

	if (tally->short_stacks)
		allowance->last_need = now;
	allowance->credit = WF_MAX(WF_MIN(credit, MOST_CREDIT), -MOST_CREDIT);
	allowance->recent_share +=
		(share - allowance->recent_share) * WF_MIN(elapsed / MEMORY_OF_SHARE, 1);
	allowance->last_pause = now;
	allowance->tally = (struct wf_copy_tally){ 0 };
	return share;
}

struct wf_copy_plan wf_allowance_plan(struct wf_allowance *allowance, uint64_t now, uint64_t ns)
{
	bool lacks_copies = allowance->tally.unexplained;
	double share = settle(allowance, now);
	/* A burst ends a pause at once, so the rate since then says little about the next pause. */
	double expected = WF_MIN(share, allowance->recent_share);
	double spare = allowance->credit - CREDIT_FOR_CHECKS;
	double check = COPIES_IN_A_CHECK * allowance->price;
	bool is_needed = now - allowance->last_need < MEMORY_OF_NEED;
	bool is_affordable = is_needed ? expected * (double)ns <= spare : expected <= SPARE_SHARE;

	if (is_affordable && allowance->credit > 0)
		return (struct wf_copy_plan){ .stays_on = true };
	if (!is_needed || allowance->credit < check)
		return (struct wf_copy_plan){ 0 };

	double spending = WF_MAX(lacks_copies ? spare : 0, check);

	return (struct wf_copy_plan){ .window = (uint64_t)WF_MIN(spending / share, (double)ns) };
}
