/* Hash tables whose rows keep their order of insertion, so that a row's number can be its id. */
#ifndef WAKEFLAME_TABLE_H
#define WAKEFLAME_TABLE_H

#include <wakeflame/memory.h>

struct wf_slot {
	uint32_t hash;
	uint32_t id; /* row number plus one; zero in a free slot */
};

struct wf_index {
	struct wf_slot *slots;
	uint32_t size;	   /* zero or a power of two */
	uint32_t unlisted; /* rows that wf_tree_put() finds without it */
};

/* Makes sure that the index can take one more entry than `count`. */
bool wf_index_grow(struct wf_index *index, size_t count);

static inline bool wf_index_reserve(struct wf_index *index, size_t count)
{
	count -= index->unlisted;
	return count < index->size / 2 || wf_index_grow(index, count);
}

static inline uint32_t wf_hash(const void *data, size_t size)
{
	const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
	const unsigned char *bytes = data;
	uint64_t hash = size, word = 0;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = (hash ^ word) * multiplier;
		hash ^= hash >> 32;
	}
	word = 0;
	if (size & sizeof(uint32_t))
		memcpy(&word, bytes + size - sizeof(uint32_t), sizeof(uint32_t));
	for (size_t i = 0; i < size % sizeof(uint32_t); i++)
		word = (word << 8 | word >> 56) ^ bytes[i];
	return (uint32_t)(((hash ^ word) * multiplier) >> 32);
}

/*
 * A table of rows whose first member is called `key`. Keys are compared as bytes, so they must
 * have no padding. All zeros is an empty table, and the wf_vec macros can read it.
 */
#define WF_TABLE(row)                   \
	struct {                        \
		row *items;             \
		size_t count, capacity; \
		struct wf_index index;  \
	}

struct __attribute__((may_alias)) wf_any_table {
	char *items;
	size_t count, capacity;
	struct wf_index index;
};

static inline __attribute__((always_inline)) struct wf_slot *
wf_table_probe(const struct wf_any_table *table, const void *key, uint32_t hash, size_t key_size,
	       size_t row_size)
{
	uint32_t mask = table->index.size - 1;

	for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
		struct wf_slot *slot = &table->index.slots[at];

		if (!slot->id ||
		    (slot->hash == hash &&
		     memcmp(table->items + (slot->id - 1) * row_size, key, key_size) == 0))
			return slot;
	}
}

void *wf_table_insert(struct wf_any_table *table, const void *key, size_t key_size,
		      size_t row_size);

static inline __attribute__((always_inline)) void *
wf_table_lookup(void *any, const void *key, size_t key_size, size_t row_size, bool add)
{
	struct wf_any_table *table = any;

	if (table->count > table->index.unlisted) {
		uint32_t id =
			wf_table_probe(table, key, wf_hash(key, key_size), key_size, row_size)->id;

		if (id)
			return table->items + (id - 1) * row_size;
	}
	return add ? wf_table_insert(table, key, key_size, row_size) : NULL;
}

#define wf_table_access(table, wanted, add)                                                        \
	((__typeof__((table)->items))wf_table_lookup(                                              \
		(void *)(table), 1 ? (wanted) : &(table)->items->key, sizeof((table)->items->key), \
		sizeof(*(table)->items), add))

/* The row with this key, or NULL. A row's address holds until the next wf_table_put(). */
#define wf_table_get(table, wanted) wf_table_access(table, wanted, false)

/* The row with this key, added with its other members zero if it is new. NULL without memory. */
#define wf_table_put(table, wanted) wf_table_access(table, wanted, true)

static inline __attribute__((always_inline)) void *
wf_tree_lookup(void *any, uint32_t parent, const void *key, size_t key_size, size_t row_size)
{
	struct wf_any_table *table = any;

	if (parent == table->count) {
		void *row = wf_vec_slot_raw(&table->items, &table->count, &table->capacity, parent,
					    row_size);

		table->index.unlisted += row != NULL;
		return row ? memcpy(row, key, key_size) : NULL;
	}

	char *next = table->items + parent * row_size;

	return memcmp(next, key, key_size) == 0
		       ? next
		       : wf_table_lookup(any, key, key_size, row_size, true);
}

/*
 * The only way into a table that is a tree, where each key holds its parent's id, or 0. Most rows
 * directly follow their parents, and those need no hashing.
 */
#define wf_tree_put(table, parent, wanted)                                    \
	((__typeof__((table)->items))wf_tree_lookup(                          \
		(void *)(table), parent, 1 ? (wanted) : &(table)->items->key, \
		sizeof((table)->items->key), sizeof(*(table)->items)))

/* A row's id counts from 1; a missing row's is 0. */
#define wf_table_id(table, row) ((row) ? (uint32_t)((row) - (table)->items) + 1 : 0)

#define wf_table_free(table) (free((table)->index.slots), wf_vec_free(table))

struct wf_blob {
	const char *data; /* followed by a NUL; stays in place until the pool is freed */
	uint32_t size;
	uint32_t value; /* for the pool's owner; zero at first */
};

/* Interned byte strings. Ids count from 1; the empty string is 0. */
struct wf_pool {
	WF_VEC(struct wf_blob) blobs;
	WF_VEC(char *) blocks;
	char *spare;
	size_t spare_size;
	size_t bytes;
	struct wf_index index;
};

uint32_t wf_pool_intern(struct wf_pool *pool, const void *data, size_t size);
size_t wf_pool_memory(const struct wf_pool *pool);
void wf_pool_free(struct wf_pool *pool);

static inline const char *wf_pool_text(const struct wf_pool *pool, uint32_t id)
{
	return id ? pool->blobs.items[id - 1].data : "";
}

#define wf_table_memory(table) \
	((table)->capacity * sizeof(*(table)->items) + (table)->index.size * sizeof(struct wf_slot))

#endif
