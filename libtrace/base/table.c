#include <wakeflame/table.h>

#define FIRST_INDEX_SIZE 16
#define POOL_BLOCK_SIZE 32768

bool wf_index_grow(struct wf_index *index, size_t count)
{
	uint32_t size = index->size ? index->size * 2 : FIRST_INDEX_SIZE;
	/*
	 * Past 2^31 slots the size wraps; asking for everything makes that fail like any shortage.
	 */
	struct wf_slot *slots = wf_alloc(size > count ? size : SIZE_MAX, sizeof(*slots));

	if (!slots)
		return false;
	for (uint32_t i = 0; i < index->size; i++) {
		if (!index->slots[i].id)
			continue;

		uint32_t at = index->slots[i].hash & (size - 1);

		while (slots[at].id)
			at = (at + 1) & (size - 1);
		slots[at] = index->slots[i];
	}
	free(index->slots);
	*index = (struct wf_index){ slots, size, index->unlisted };
	return true;
}

void *wf_table_insert(struct wf_any_table *table, const void *key, size_t key_size, size_t row_size)
{
	if (!wf_index_reserve(&table->index, table->count))
		return NULL;

	char *row = wf_vec_slot_raw(&table->items, &table->count, &table->capacity, table->count,
				    row_size);
	uint32_t hash = wf_hash(key, key_size);

	if (!row)
		return NULL;
	memcpy(row, key, key_size);
	*wf_table_probe(table, key, hash, key_size, row_size) =
		(struct wf_slot){ hash, (uint32_t)table->count };
	return row;
}

static char *store(struct wf_pool *pool, const void *data, size_t size)
{
	if (size >= pool->spare_size) {
		size_t block_size = WF_MAX(size + 1, POOL_BLOCK_SIZE);
		char *block = wf_alloc(block_size, 1);

		if (!block || !wf_vec_push(&pool->blocks, block)) {
			free(block);
			return NULL;
		}
		pool->spare = block;
		pool->spare_size = block_size;
		pool->bytes += block_size;
	}

	char *copy = memcpy(pool->spare, data, size);

	pool->spare += size + 1;
	pool->spare_size -= size + 1;
	return copy;
}

uint32_t wf_pool_intern(struct wf_pool *pool, const void *data, size_t size)
{
	if (!size || !wf_index_reserve(&pool->index, pool->blobs.count))
		return 0;

	uint32_t hash = wf_hash(data, size), mask = pool->index.size - 1, at = hash & mask;

	for (; pool->index.slots[at].id; at = (at + 1) & mask) {
		struct wf_slot slot = pool->index.slots[at];
		const struct wf_blob *blob = &pool->blobs.items[slot.id - 1];

		if (slot.hash == hash && blob->size == size && memcmp(blob->data, data, size) == 0)
			return slot.id;
	}

	struct wf_blob blob = { .data = store(pool, data, size), .size = (uint32_t)size };

	if (!blob.data || !wf_vec_push(&pool->blobs, blob))
		return 0;
	pool->index.slots[at] = (struct wf_slot){ hash, (uint32_t)pool->blobs.count };
	return (uint32_t)pool->blobs.count;
}

size_t wf_pool_memory(const struct wf_pool *pool)
{
	return pool->bytes + pool->blobs.capacity * sizeof(struct wf_blob) +
	       pool->index.size * sizeof(struct wf_slot);
}

void wf_pool_free(struct wf_pool *pool)
{
	wf_vec_for_each(block, &pool->blocks)
		free(*block);
	free(pool->blocks.items);
	free(pool->blobs.items);
	free(pool->index.slots);
	*pool = (struct wf_pool){ 0 };
}
