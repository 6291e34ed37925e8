/* Ids for files that have no GNU build id. They are part of the .wft format. */
#ifndef WF_ELF_BUILD_ID_H
#define WF_ELF_BUILD_ID_H

#include <inttypes.h>

#include "binary.h"

#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)

/* FNV-1a */
static inline uint64_t add_to_hash(uint64_t hash, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
	return hash;
}

static inline struct wf_build_id made_up_id(const char *kind, uint64_t hash)
{
	struct wf_build_id id;

	snprintf(id.text, sizeof(id.text), "%s-%016" PRIx64, kind, hash);
	return id;
}

#endif
