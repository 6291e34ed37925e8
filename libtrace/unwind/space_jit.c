/* Ties a space to the names of its JIT code, and tells which runtime it runs. */
#include "spaces.h"

static struct wf_jit *jit_of(struct wf_space *space)
{
	if (!space->jit && (space->jit = wf_jit_new(space->pid, space->parents_jit, space->since)))
		space->jit->is_closed = space->is_replaced;
	return space->jit;
}

static const struct wf_runtime *find_runtime(const struct wf_space *space)
{
	const struct wf_runtime *found = NULL;

	for (; space; space = space->base) {
		wf_vec_for_each(mapping, &space->mappings) {
			const struct wf_runtime *runtime =
				mapping->file ? wf_runtime_of_file(mapping->file->path) : NULL;

			/* Where one embeds another, unnamed code is the compiler's. */
			if (runtime && (!found || found->is_interpreter))
				found = runtime;
		}
	}
	return found;
}

static struct wf_jits *jits_of(struct wf_spaces *spaces)
{
	spaces->jits.provider = spaces->provider;
	return &spaces->jits;
}

void wf_space_follow_jit(struct wf_spaces *spaces, struct wf_space *space)
{
	if (jit_of(space))
		wf_jit_follow(jits_of(spaces), space->jit);
}

void wf_space_inherit_jit(struct wf_space *space, struct wf_space *parent)
{
	if ((space->parents_jit = jit_of(parent)))
		space->parents_jit->holders++;
}

void wf_space_turn_jit_to(struct wf_spaces *spaces, struct wf_space *space, uint64_t time)
{
	const struct wf_runtime *runtime =
		space->stacks == WF_STACKS_TO_MATTER ? find_runtime(space) : NULL;

	if (runtime && jit_of(space)) {
		space->jit->runtime = runtime;
		wf_space_follow_jit(spaces, space);
	}
	if (space->jit && space->jit->is_followed)
		space->jit_updates = wf_jit_version(jits_of(spaces), space->jit, time);
}

struct wf_location wf_space_jit_location(struct wf_spaces *spaces, struct wf_space *space,
					 struct wf_trace *trace, uint64_t address)
{
	const struct wf_mapping *mapping =
		wf_space_mapping(space, wf_space_view(space, space->jit_time), address);

	if (!jit_of(space))
		return (struct wf_location){ .address = address, .address_kind = WF_ADDRESS_JIT };
	if (!space->jit->asked && !space->jit->runtime)
		space->jit->runtime = find_runtime(space);
	return wf_jit_locate(jits_of(spaces), space->jit, trace, address, space->jit_time,
			     mapping ? mapping->since : UINT64_MAX);
}
