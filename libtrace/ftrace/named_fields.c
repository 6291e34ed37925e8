/* Fields that a record has as numbers, and an event as names. */
#include <arpa/inet.h>
#include <inttypes.h>

#include "decoder.h"

/* Linux has the same numbers and layouts on every architecture. */
#define FAMILY_IPV4 2
#define FAMILY_IPV6 10
#define IPV4_OFFSET 4
#define IPV6_OFFSET 8

wf_name wf_ftrace_function_name(struct wf_ftrace *ftrace, uint64_t address)
{
	const char *module, *name = wf_kallsyms_function(ftrace->kallsyms, address, &module);

	return name ? wf_trace_name(ftrace->trace, name)
		    : wf_trace_format_name(ftrace->trace, "%#" PRIx64, address);
}

wf_name wf_ftrace_host_name(struct wf_ftrace *ftrace, const uint8_t *address, size_t size)
{
	uint64_t family = size < IPV6_OFFSET + sizeof(struct in6_addr)
				  ? 0
				  : wf_load(address, sizeof(uint16_t), ftrace->big_endian);
	bool is_ipv4 = family == FAMILY_IPV4;
	struct known_host host = { .size = is_ipv4 ? sizeof(struct in_addr)
						   : sizeof(struct in6_addr) };
	char text[INET6_ADDRSTRLEN];

	if (!is_ipv4 && family != FAMILY_IPV6)
		return 0;
	memcpy(host.bytes, address + (is_ipv4 ? IPV4_OFFSET : IPV6_OFFSET), host.size);

	struct known_host *known =
		&ftrace->hosts[wf_cache_slot(wf_hash(host.bytes, host.size), KNOWN_HOST_BITS)];

	if (memcmp(known, &host, offsetof(struct known_host, name)) != 0) {
		inet_ntop(is_ipv4 ? AF_INET : AF_INET6, host.bytes, text, sizeof(text));
		host.name = wf_trace_name(ftrace->trace, text);
		*known = host;
	}
	return known->name;
}
