#ifndef WF_PERFETTO_PACKETS_H
#define WF_PERFETTO_PACKETS_H

#include <protobuf-c/protobuf-c.h>
#include <wakeflame/bytes.h>

#include "libtrace/paths/paths.h"

/* An optional number of a generated message. */
#define WITH(field, value) .has_##field = true, .field = (value)

/* The samples of one kind. Set the first two members, and leave the rest zero. */
struct sample_sequence {
	uint32_t id;
	const char *name;
	WF_VEC(bool) has_stack;	   /* by path */
	WF_VEC(bool) has_function; /* by frame: twice its name, plus 1 in the kernel */
	WF_VEC(uint64_t) frames;
	bool has_started;
};

struct stack_sample {
	uint64_t time;
	int32_t cpu, pid, tid;
	wf_path path;
};

/* packets.c: both append a message as one field of another. */
void append_field(struct wf_buffer *to, uint32_t field, const void *bytes, size_t size);
void append_message(struct wf_buffer *to, uint32_t field, const ProtobufCMessage *message);

/* A file is a list of packets, in this field. */
#define PACKET_FIELD 1

/* samples.c */
void append_sample(struct wf_buffer *packets, struct sample_sequence *sequence,
		   const struct wf_paths *paths, const struct stack_sample *sample);
void sample_sequence_free(struct sample_sequence *sequence);

#endif
