/*
 * Allocation and growable arrays.
 *
 * A failed allocation is remembered, as a stream remembers a failed write. Code on a hot path
 * skips the work it could not store, and its caller asks wf_memory_check() before it trusts
 * the result.
 */
#ifndef WAKEFLAME_MEMORY_H
#define WAKEFLAME_MEMORY_H

#include <wakeflame/error.h>

/* Zeroed memory, or NULL. */
void *wf_alloc(size_t count, size_t size);
char *wf_strdup(const char *text);
char *wf_format(const char *format, ...) WF_PRINTF(1, 2);

/* Remembers that another library could not allocate. */
void wf_memory_failed(void);

/* An error if an allocation has failed on this thread since the last check. */
WF_MUST_CHECK struct wf_error *wf_memory_check(void);

/* Makes room for `needed` items in the array that `*items` points to. */
bool wf_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* A growable array. All zeros is an empty one. */
#define WF_VEC(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

#define wf_vec_reserve(vec, needed)     \
	((needed) <= (vec)->capacity || \
	 wf_grow(&(vec)->items, &(vec)->capacity, (needed), sizeof(*(vec)->items)))

#define wf_vec_push(vec, ...)                                                         \
	(wf_vec_reserve(vec, (vec)->count + 1)                                        \
		 ? ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true) \
		 : false)

static inline void *wf_vec_slot_raw(void *items, size_t *count, size_t *capacity, size_t index,
				    size_t item_size)
{
	char *__attribute__((may_alias)) *bytes = items;

	if (index >= *count) {
		if ((index >= *capacity || !*bytes) &&
		    !wf_grow(items, capacity, index + 1, item_size))
			return NULL;
		memset(*bytes + *count * item_size, 0, (index + 1 - *count) * item_size);
		*count = index + 1;
	}
	return *bytes + index * item_size;
}

/* The item at `index`, after growing the array with zeroed items if need be; or NULL. */
#define wf_vec_slot(vec, index)                                                                    \
	((__typeof__((vec)->items))wf_vec_slot_raw(&(vec)->items, &(vec)->count, &(vec)->capacity, \
						   (index), sizeof(*(vec)->items)))

#define wf_vec_free(vec) (free((vec)->items), (void)memset((vec), 0, sizeof(*(vec))))

#define wf_vec_for_each(item, vec)                           \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#define wf_vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

#endif
