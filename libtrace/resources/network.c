#include "network.h"
#include "libtrace/base/cache.h"

#define MAPPED_IPV4 "::ffff:"
/* Of those that Linux gives out by default. */
#define FIRST_CLIENT_PORT 32768

void wf_packets_send(struct wf_packets *packets, const struct wf_event *sent)
{
	/* What an interrupt sends, such as an acknowledgement, is not the interrupted thread's. */
	bool is_tasks = sent->context == WF_CONTEXT_TASK;

	packets->slots[wf_cache_slot(sent->value, WF_PACKET_BITS)] =
		(struct wf_packet){ sent->value, sent->time, is_tasks ? sent->tid : 0 };
}

struct wf_packet wf_packets_receive(struct wf_packets *packets, const struct wf_event *received)
{
	struct wf_packet *slot = &packets->slots[wf_cache_slot(received->value, WF_PACKET_BITS)];
	struct wf_packet packet = *slot;

	if (packet.address != received->value)
		return (struct wf_packet){ 0 };
	*slot = (struct wf_packet){ 0 };
	return packet;
}

static bool is_listening(const struct wf_endpoints *endpoints, uint16_t port)
{
	return endpoints->listening[port / 8] >> port % 8 & 1;
}

enum wf_connection_end wf_endpoints_end(const struct wf_endpoints *endpoints,
					enum wf_resource_kind kind, uint32_t ports)
{
	uint16_t local = (uint16_t)(ports >> 16), peer = (uint16_t)ports;

	/* A client of UDP need not connect its socket. */
	if (kind == WF_RESOURCE_UDP)
		return peer			   ? WF_END_ASKS
		       : local < FIRST_CLIENT_PORT ? WF_END_SERVES
						   : WF_END_UNKNOWN;

	bool serves = !peer || is_listening(endpoints, local);

	/* With no listener known, or two, the lower port is the server's: clients get high ones. */
	if (peer && serves == is_listening(endpoints, peer))
		serves = local < peer;
	return serves ? WF_END_SERVES : WF_END_ASKS;
}

wf_name wf_endpoints_label(struct wf_endpoints *endpoints, struct wf_trace *trace,
			   enum wf_resource_kind kind, struct wf_connection connection)
{
	uint16_t local = (uint16_t)(connection.ports >> 16), peer = (uint16_t)connection.ports;
	bool serves = wf_endpoints_end(endpoints, kind, connection.ports) != WF_END_ASKS;
	struct endpoint_key key = { serves ? connection.local : connection.peer,
				    serves ? local : peer, kind };
	struct endpoint_row *row = key.host ? wf_table_put(&endpoints->labels, &key) : NULL;

	if (!row || row->label)
		return row ? row->label : 0;

	const char *host = wf_trace_text(trace, key.host);

	if (wf_starts_with(host, MAPPED_IPV4) && strchr(host, '.'))
		host += strlen(MAPPED_IPV4);
	return row->label = wf_trace_format_name(
		       trace, strchr(host, ':') ? "[%s [%s]:%u]" : "[%s %s:%u]",
		       kind == WF_RESOURCE_TCP ? "tcp" : "udp", host, key.port);
}
