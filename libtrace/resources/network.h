/* Names connections, and remembers who sent each loopback packet. */
#ifndef WF_RESOURCES_NETWORK_H
#define WF_RESOURCES_NETWORK_H

#include <wakeflame/trace.h>

#define WF_PACKET_BITS 10

struct wf_packet {
	uint64_t address, sent;
	int32_t sender; /* 0 if it is not known */
};

/* All zeros is empty. A later packet may push an earlier one out. */
struct wf_packets {
	struct wf_packet slots[1 << WF_PACKET_BITS];
};

void wf_packets_send(struct wf_packets *packets, const struct wf_event *sent);
struct wf_packet wf_packets_receive(struct wf_packets *packets, const struct wf_event *received);

struct wf_connection {
	wf_name local, peer; /* hosts; a listener has no peer */
	uint32_t ports;	     /* as wf_port_pair() gives them */
};

struct endpoint_row {
	struct endpoint_key {
		wf_name host;
		uint16_t port, kind;
	} key;
	wf_name label;
};

/* All zeros is empty. */
struct wf_endpoints {
	uint8_t listening[(UINT16_MAX + 1) / 8];
	WF_TABLE(struct endpoint_row) labels;
};

static inline void wf_endpoints_listen(struct wf_endpoints *endpoints, uint16_t port)
{
	endpoints->listening[port / 8] |= 1 << port % 8;
}

/* Which end the local one is. */
enum wf_connection_end wf_endpoints_end(const struct wf_endpoints *endpoints,
					enum wf_resource_kind kind, uint32_t ports);
/* By its server's end, so that both sides and all clients have one label. `kind` is TCP or UDP. */
wf_name wf_endpoints_label(struct wf_endpoints *endpoints, struct wf_trace *trace,
			   enum wf_resource_kind kind, struct wf_connection connection);

#endif
