#include "clues.h"

/* An event is stamped a moment after its cause, and xentrace's clock is converted. */
#define SLACK ((int64_t)(50 * WF_US))
/* If more than this many could fit, the clue would not narrow the offset. */
#define MOST_CANDIDATES 32
/* Times are signed here. */
#define LATEST_TIME (INT64_MAX / 4)

static int clues_by_start(const void *left, const void *right)
{
	return WF_COMPARE(((const struct wf_clue *)left)->start,
			  ((const struct wf_clue *)right)->start);
}

static int compare_place(const struct wf_visit *visit, int32_t domain, uint64_t sector)
{
	return WF_COMPARE(visit->domain, domain) ?: WF_COMPARE(visit->request->sector, sector);
}

static int visits_by_place(const void *left, const void *right)
{
	const struct wf_visit *a = left, *b = right;

	return compare_place(a, b->domain, b->request->sector)
		       ?: WF_COMPARE(a->request, b->request);
}

void wf_clues_gather(struct wf_clues *clues, const struct wf_guest *guest)
{
	const struct wf_host_machine *host = clues->host;
	uint64_t last_start = guest->start;

	if (guest->end > LATEST_TIME || host->summary.end > LATEST_TIME)
		return;
	for (size_t i = 0; host->vcpus.table.count && i < guest->bursts.count; i++) {
		const struct wf_burst *burst = &guest->bursts.items[i];

		wf_vec_push(&clues->list,
			    (struct wf_clue){ (int64_t)burst->start, (int64_t)burst->end,
					      (int64_t)burst->silence, .vcpu = burst->vcpu });
	}
	wf_vec_for_each(request, &guest->requests.list) {
		if (request->sector == WF_NO_SECTOR)
			continue;
		wf_vec_push(&clues->list,
			    (struct wf_clue){ (int64_t)request->start, (int64_t)request->end,
					      (int64_t)(request->start - last_start),
					      request->sector, WF_OF_REQUEST, request->disk });
		last_start = request->start;
	}
	wf_vec_for_each(request, &host->requests.list)
		if (request->user && wf_user_at(host, request->user)->domain)
			wf_vec_push(&clues->visits,
				    (struct wf_visit){ wf_user_at(host, request->user)->domain,
						       request });
	wf_vec_sort(&clues->list, clues_by_start);
	wf_vec_sort(&clues->visits, visits_by_place);
}

void wf_clues_free(struct wf_clues *clues)
{
	wf_vec_free(&clues->list);
	wf_vec_free(&clues->visits);
}

static int64_t drift_during(const struct wf_clue *clue)
{
	return (clue->end - clue->start) / WF_DRIFT_DIVISOR;
}

static struct wf_offsets offsets_by_stay(const struct wf_clue *burst, const struct wf_stay *stay)
{
	return (struct wf_offsets){ (int64_t)stay->start - burst->start - SLACK,
				    (int64_t)stay->end - burst->end + SLACK + drift_during(burst) };
}

static struct wf_offsets offsets_by_visit(const struct wf_clue *request,
					  const struct wf_visit *visit)
{
	return (struct wf_offsets){ (int64_t)visit->request->end - request->end - SLACK -
					    drift_during(request),
				    (int64_t)visit->request->start - request->start + SLACK };
}

static void consider(struct wf_fit *fit, struct wf_offsets known, struct wf_offsets offsets,
		     size_t index, int64_t spacing)
{
	if (WF_MAX(offsets.low, known.low) > WF_MIN(offsets.high, known.high))
		return;
	if (fit->verdict != WF_FITS) {
		*fit = (struct wf_fit){ WF_FITS, offsets, spacing, index };
		return;
	}
	fit->offsets.low = WF_MIN(fit->offsets.low, offsets.low);
	fit->offsets.high = WF_MAX(fit->offsets.high, offsets.high);
	fit->spacing = 0;
}

static bool is_covered(const struct wf_clue *clue, struct wf_offsets known, uint64_t start,
		       uint64_t end)
{
	return clue->start + known.low >= (int64_t)start && clue->end + known.high <= (int64_t)end;
}

static const struct wf_vcpu *vcpu_of(const struct wf_clues *clues, const struct wf_clue *burst,
				     int32_t domain)
{
	return wf_table_get(&clues->host->vcpus.table,
			    (&(struct wf_vcpu_key){ domain, burst->vcpu }));
}

/* The stay, and half of the absence on each side. */
static int64_t spacing_at(const struct wf_vcpu *vcpu, size_t index)
{
	const struct wf_stay *stay = &vcpu->stays.items[index];
	uint64_t from = index ? stay[-1].end : stay->start;
	uint64_t to = index + 1 < vcpu->stays.count ? stay[1].start : stay->end;

	return (int64_t)(to - from + stay->end - stay->start) / 2;
}

static struct wf_fit try_burst(const struct wf_clues *clues, const struct wf_clue *burst,
			       int32_t domain, struct wf_offsets known)
{
	const struct wf_vcpu *vcpu = vcpu_of(clues, burst, domain);

	if (!vcpu || !is_covered(burst, known, clues->host->vcpus.start, clues->host->vcpus.end))
		return (struct wf_fit){ .verdict = WF_SAYS_NOTHING };

	const struct wf_stay *stays = vcpu->stays.items;
	size_t first = WF_FIRST_WHERE(vcpu->stays.count, i,
				      offsets_by_stay(burst, stays + i).high >= known.low);
	struct wf_fit fit = { WF_CONTRADICTS, .index = first };

	for (size_t i = first;
	     i < vcpu->stays.count && offsets_by_stay(burst, stays + i).low <= known.high; i++) {
		if (i == first + MOST_CANDIDATES)
			return (struct wf_fit){ .verdict = WF_SAYS_NOTHING };
		consider(&fit, known, offsets_by_stay(burst, stays + i), i, spacing_at(vcpu, i));
	}
	return fit;
}

static bool is_for(const struct wf_clues *clues, size_t index, int32_t domain,
		   const struct wf_clue *request)
{
	return index < clues->visits.count &&
	       compare_place(&clues->visits.items[index], domain, request->sector) == 0;
}

static size_t first_visit(const struct wf_clues *clues, const struct wf_clue *request,
			  int32_t domain, int64_t least_offset)
{
	const struct wf_visit *visits = clues->visits.items;

	return WF_FIRST_WHERE(clues->visits.count, i,
			      (compare_place(visits + i, domain, request->sector)
				       ?: WF_COMPARE(offsets_by_visit(request, visits + i).high,
						     least_offset)) >= 0);
}

static struct wf_fit try_request(const struct wf_clues *clues, const struct wf_clue *request,
				 int32_t domain, struct wf_offsets known)
{
	size_t first = first_visit(clues, request, domain, known.low);
	struct wf_fit fit = { WF_CONTRADICTS, .index = first };
	int64_t spacing = WF_MAX(request->end - request->start, request->pause);

	/* The host may have merged it with another, or put it into a file. */
	if (!is_covered(request, known, clues->host->summary.start, clues->host->summary.end) ||
	    !(is_for(clues, first, domain, request) || is_for(clues, first - 1, domain, request)))
		return (struct wf_fit){ .verdict = WF_SAYS_NOTHING };
	for (size_t i = first;
	     is_for(clues, i, domain, request) &&
	     (int64_t)clues->visits.items[i].request->start <= request->end + known.high;
	     i++) {
		struct wf_offsets offsets = offsets_by_visit(request, &clues->visits.items[i]);

		if (i == first + MOST_CANDIDATES)
			return (struct wf_fit){ .verdict = WF_SAYS_NOTHING };
		consider(&fit, known, offsets, i, spacing + offsets.high - offsets.low);
	}
	return fit;
}

struct wf_fit wf_try_clue(const struct wf_clues *clues, const struct wf_clue *clue, int32_t domain,
			  struct wf_offsets known)
{
	return (clue->vcpu == WF_OF_REQUEST ? try_request : try_burst)(clues, clue, domain, known);
}

void wf_guess_from_clue(const struct wf_clues *clues, const struct wf_clue *clue, int32_t domain,
			bool is_any_absence_enough,
			bool (*take)(void *context, struct wf_offsets offsets), void *context)
{
	const struct wf_vcpu *vcpu = vcpu_of(clues, clue, domain);
	int64_t longest = clue->pause + clue->pause / WF_DRIFT_DIVISOR + 2 * SLACK;

	for (size_t i = first_visit(clues, clue, domain, INT64_MIN);
	     clue->vcpu == WF_OF_REQUEST && is_for(clues, i, domain, clue); i++) {
		struct wf_offsets offsets = offsets_by_visit(clue, &clues->visits.items[i]);

		if (offsets.low <= offsets.high && !take(context, offsets))
			return;
	}
	for (size_t i = 1; vcpu && i < vcpu->stays.count; i++) {
		const struct wf_stay *stay = &vcpu->stays.items[i];
		struct wf_offsets offsets = offsets_by_stay(clue, stay);
		int64_t absence = (int64_t)(stay->start - stay[-1].end);

		if (offsets.low <= offsets.high && absence <= longest &&
		    (is_any_absence_enough || absence >= clue->pause / 2) &&
		    !take(context, offsets))
			return;
	}
}
