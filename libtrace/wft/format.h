/* The constants of docs/format.md. */
#ifndef WF_WFT_FORMAT_H
#define WF_WFT_FORMAT_H

#include <wakeflame/wft.h>

#define WFT_MAGIC "\x89WFT\r\n\x1a\n"
#define WFT_MAGIC_SIZE 8
#define WFT_VERSION 2
#define WFT_HEADER_SIZE (WFT_MAGIC_SIZE + 4)

#define WFT_PREFIX_SIZE 8
#define WFT_TYPE_SIZE 4
#define WFT_MAX_CHUNK (64U << 20)

#define WFT_MAX_UNORDERED (1U << 24)

#define WFT_FACTS "FACT"
#define WFT_EVENTS "EVTS"
#define WFT_RESET "RSET"
#define WFT_PART "part"
#define WFT_LATE_NAMES "late"
#define WFT_END "DONE"

#define WFT_WARNING_KEY "warning"

/* The fields of a shape, by their bit in its mask. */
enum wft_field {
	WFT_TYPE,
	WFT_CONTEXT,
	WFT_TID,
	WFT_OTHER,
	WFT_OTHER_NAME,
	WFT_STACK,
	WFT_NAME,
	WFT_DETAIL,
	WFT_FLAGS,
	WFT_VALUE, /* in version 1, which has no value columns */
	WFT_USER_STACK,
	WFT_VALUE_MASK,
	WFT_FIELDS,
};

/* An event's `value`, and then its `more`. */
#define WFT_VALUES (1 + WF_MORE_VALUES)

/* The tables, in the order in which a chunk extends them. */
enum wft_table {
	WFT_STRINGS,
	WFT_LOCATIONS,
	WFT_STACKS,
	WFT_SHAPES,
	WFT_TABLES,
};

static inline uint64_t wft_zigzag(uint64_t difference)
{
	return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t wft_unzigzag(uint64_t value)
{
	return value >> 1 ^ (0 - (value & 1));
}

#endif
