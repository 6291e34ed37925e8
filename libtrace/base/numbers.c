#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include <wakeflame/text.h>

struct suffix {
	const char *name;
	uint64_t unit;
};

uint64_t wf_scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
	uint64_t product;

	if (!__builtin_mul_overflow(value, numerator, &product))
		return product / denominator;

	/* Long multiplication modulo the denominator, since 32-bit targets have no __int128. */
	uint64_t whole = value / denominator, part = value % denominator, result = 0, rest = 0;

	for (int bit = 63; bit >= 0; bit--) {
		bool carry = rest >= denominator - rest;

		result = result * 2 + carry;
		rest = carry ? rest - (denominator - rest) : rest * 2;
		if (!(numerator >> bit & 1))
			continue;
		carry = rest >= denominator - part;
		result += whole + carry;
		rest = carry ? rest - (denominator - part) : rest + part;
	}
	return result;
}

struct wf_short_text wf_count_text(uint64_t count)
{
	struct wf_short_text result = { 0 };
	char digits[24], *out = result.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}

/* In the largest of `units` that fits, to three significant digits. The last unit is 1. */
static struct wf_short_text scaled_text(uint64_t value, const struct suffix *units)
{
	struct wf_short_text result;

	while (units->unit > 1 && value < units->unit)
		units++;

	double scaled = (double)value / (double)units->unit;
	int decimals = units->unit == 1 || scaled >= 100 ? 0 : scaled >= 10 ? 1 : 2;

	snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, scaled, units->name);
	return result;
}

struct wf_short_text wf_duration_text(uint64_t ns)
{
	static const struct suffix units[] = {
		{ "s", WF_SECOND }, { "ms", WF_MS }, { "us", WF_US }, { "ns", 1 }
	};

	return scaled_text(ns, units);
}

struct wf_short_text wf_size_text(uint64_t bytes)
{
	static const struct suffix units[] = {
		{ "GiB", 1 << 30 }, { "MiB", 1 << 20 }, { "KiB", 1 << 10 }, { "bytes", 1 }
	};

	return scaled_text(bytes, units);
}

bool wf_scan_decimal(const char **text, uint64_t unit, uint64_t *value)
{
	const char *at = *text;
	uint64_t whole = 0, fraction = 0, scale = 1;

	if (!isdigit((uint8_t)at[*at == '.']))
		return false;
	for (; isdigit((uint8_t)*at); at++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, *at - '0', &whole))
			return false;
	if (*at == '.') {
		for (at++; isdigit((uint8_t)*at); at++) {
			if (scale > UINT64_MAX / 100)
				continue;
			fraction = fraction * 10 + (*at - '0');
			scale *= 10;
		}
	}
	*text = at;
	return !__builtin_mul_overflow(whole, unit, &whole) &&
	       !__builtin_add_overflow(whole, fraction ? wf_scale(fraction, unit, scale) : 0,
				       value);
}

static bool parse_with_suffix(const char *text, const struct suffix *suffixes, size_t count,
			      uint64_t *value)
{
	const char *suffix = text + strspn(text, "0123456789.");

	for (size_t i = 0; i < count; i++)
		if (strcasecmp(suffix, suffixes[i].name) == 0)
			return wf_scan_decimal(&text, suffixes[i].unit, value) && text == suffix &&
			       *value <= INT64_MAX;
	return false;
}

struct wf_error *wf_parse_duration(const char *text, uint64_t *ns)
{
	static const struct suffix suffixes[] = {
		{ "", WF_SECOND },	   { "ns", 1 },
		{ "us", WF_US },	   { "ms", WF_MS },
		{ "s", WF_SECOND },	   { "m", 60 * WF_SECOND },
		{ "min", 60 * WF_SECOND }, { "h", 3600 * WF_SECOND },
	};

	if (parse_with_suffix(text, suffixes, WF_COUNT(suffixes), ns))
		return NULL;
	return wf_fail(WF_ERR_USAGE, "'%s' is not a time; write it like 10s, 5ms or 1.5", text);
}

struct wf_error *wf_parse_size(const char *text, uint64_t *bytes)
{
	static const struct suffix suffixes[] = {
		{ "", 1 },	   { "K", 1 << 10 },   { "KB", 1 << 10 },  { "KiB", 1 << 10 },
		{ "M", 1 << 20 },  { "MB", 1 << 20 },  { "MiB", 1 << 20 }, { "G", 1 << 30 },
		{ "GB", 1 << 30 }, { "GiB", 1 << 30 },
	};

	if (parse_with_suffix(text, suffixes, WF_COUNT(suffixes), bytes))
		return NULL;
	return wf_fail(WF_ERR_USAGE, "'%s' is not a size; write it like 512K, 10M or 1G", text);
}

struct wf_error *wf_parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
	const char *at = text;

	if (!strchr(text, '.') && wf_scan_decimal(&at, 1, number) && !*at && *number >= least &&
	    *number <= most)
		return NULL;
	return wf_fail(WF_ERR_USAGE, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64,
		       text, least, most);
}
