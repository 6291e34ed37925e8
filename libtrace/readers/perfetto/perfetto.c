/* Splits a trace into packets, and takes what each one says. */
#include <inttypes.h>
#include <zlib.h>
#include <zstd.h>

#include "perfetto.h"

#define PACKET_TAG (1 << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
#define MAX_PACKET (64U << 20)
#define READ_SIZE 65536

struct reading {
	struct perfetto file;
	struct wf_buffer bytes, unpacked;
	uint64_t offset; /* of the first of `bytes` */
	uint64_t unpacked_bytes;
};

static void *allocate(void *unused, size_t size)
{
	return wf_alloc(1, size);
}

static void release(void *unused, void *memory)
{
	free(memory);
}

static ProtobufCAllocator allocator = { allocate, release, NULL };

static struct wf_error *too_large(void)
{
	return wf_fail(WF_ERR_LIMIT, "it has a packet of over %u MiB, which is the limit",
		       MAX_PACKET >> 20);
}

/* Only the program is taken from a command line, whose arguments may be secret. */
static void take_process(struct perfetto *file, const Perfetto__Processes__Process *process)
{
	const char *name = process->n_command ? process->command[0] : "";
	size_t length = strcspn(name, " ");
	const char *slash = *name == '/' || *name == '.' ? memrchr(name, '/', length) : NULL;

	length -= slash ? (size_t)(slash + 1 - name) : 0;
	name = slash ? slash + 1 : name;

	struct known_thread *leader =
		collector_describe(&file->collector, process->pid, name, length, process->pid);
	struct process_name *row = wf_table_put(&file->processes, &process->pid);

	if (leader)
		leader->parent = process->parent;
	if (row && length)
		row->name = wf_trace_name_bytes(file->trace, name, length);
}

static void take_processes(struct perfetto *file, const Perfetto__Processes *tree)
{
	for (size_t i = 0; i < tree->n_threads; i++) {
		const char *name = tree->threads[i]->name ?: "";

		collector_describe(&file->collector, tree->threads[i]->tid, name, strlen(name),
				   tree->threads[i]->pid);
	}
	for (size_t i = 0; i < tree->n_processes; i++)
		take_process(file, tree->processes[i]);
}

static struct wf_error *take_contents(struct perfetto *file, const Perfetto__Packet *packet)
{
	const Perfetto__System__Names *names = packet->system ? packet->system->names : NULL;

	if (packet->other_machine) {
		wf_notes_add(&file->trace->warnings, "the events of other machines are left out");
		return NULL;
	}
	/* The first packet of every sequence says this too, but that one has no CPUs yet. */
	for (size_t i = 0; packet->follows_loss && i < file->cpus.count; i++)
		if (file->cpus.items[i].has_bundle &&
		    file->cpus.items[i].sequence == packet->sequence)
			collector_gap(&file->collector, (int32_t)i, 0);
	if (packet->processes)
		take_processes(file, packet->processes);
	if (names && names->release)
		wf_trace_set_fact(file->trace, "kernel", names->release);
	if (names && names->machine)
		wf_trace_set_fact(file->trace, "arch", names->machine);
	for (size_t i = 0; packet->statistics && i < packet->statistics->n_buffers; i++)
		file->was_overwritten |= packet->statistics->buffers[i]->chunks_overwritten != 0;
	file->has_stack_samples |= packet->has_stack_sample;
	return packet->bundle ? perfetto_take_bundle(file, packet->bundle, packet->sequence) : NULL;
}

/* Makes room for more, and gives how much there is. */
static struct wf_error *grow_unpacked(struct reading *reading, size_t *room)
{
	struct wf_buffer *unpacked = &reading->unpacked;

	*room = READ_SIZE;
	if (unpacked->count > MAX_PACKET)
		return too_large();
	WF_TRY(wf_check_expansion(reading->offset + reading->bytes.count,
				  reading->unpacked_bytes + unpacked->count));
	return wf_vec_reserve(unpacked, unpacked->count + *room) ? NULL : wf_memory_check();
}

static struct wf_error *damaged_compression(void)
{
	return wf_fail(WF_ERR_DAMAGED, "its compressed packets are damaged");
}

static void end_inflation(z_stream *stream)
{
	inflateEnd(stream);
}

static struct wf_error *inflate_packets(struct reading *reading, ProtobufCBinaryData packed)
{
	WF_SCOPED(end_inflation)
	z_stream stream = { .next_in = packed.data, .avail_in = (uInt)packed.len };
	int status = inflateInit(&stream);

	for (size_t room; status == Z_OK; reading->unpacked.count += room - stream.avail_out) {
		WF_TRY(grow_unpacked(reading, &room));
		stream.next_out = reading->unpacked.items + reading->unpacked.count;
		stream.avail_out = (uInt)room;
		status = inflate(&stream, Z_NO_FLUSH);
	}
	if (status == Z_MEM_ERROR)
		return wf_out_of_memory();
	return status == Z_STREAM_END ? NULL : damaged_compression();
}

static void end_zstd(ZSTD_DCtx **zstd)
{
	ZSTD_freeDCtx(*zstd);
}

static struct wf_error *unpack_zstd(struct reading *reading, ProtobufCBinaryData packed)
{
	WF_SCOPED(end_zstd) ZSTD_DCtx *zstd = ZSTD_createDCtx();
	ZSTD_inBuffer in = { packed.data, packed.len, 0 };

	for (size_t room, wanted = 1; zstd && (wanted || in.pos < in.size);) {
		WF_TRY(grow_unpacked(reading, &room));

		ZSTD_outBuffer out = { reading->unpacked.items + reading->unpacked.count, room, 0 };

		wanted = ZSTD_decompressStream(zstd, &out, &in);
		if (ZSTD_isError(wanted) || (wanted && in.pos == in.size && out.pos < room))
			return damaged_compression();
		reading->unpacked.count += out.pos;
	}
	return zstd ? NULL : wf_out_of_memory();
}

/* Takes the whole packets off `in`, and leaves one that is cut. */
static struct wf_error *take_packets(struct reading *reading, struct wf_cursor *in, bool is_inner);

static struct wf_error *take_compressed(struct reading *reading, const Perfetto__Packet *packet)
{
	reading->unpacked.count = 0;
	WF_TRY(packet->has_zstd_packets ? unpack_zstd(reading, packet->zstd_packets)
					: inflate_packets(reading, packet->deflated_packets));
	reading->unpacked_bytes += reading->unpacked.count;

	struct wf_cursor in = wf_cursor_over(reading->unpacked.items, reading->unpacked.count);

	WF_TRY(take_packets(reading, &in, true));
	return wf_cursor_left(&in) ? damaged_compression() : NULL;
}

static struct wf_error *take_packet(struct reading *reading, struct wf_cursor bytes, bool is_inner)
{
	Perfetto__Packet *packet =
		perfetto__packet__unpack(&allocator, wf_cursor_left(&bytes), bytes.at);

	if (!packet)
		return wf_error_first(wf_memory_check(),
				      wf_fail(WF_ERR_DAMAGED, "a packet is damaged"));

	struct wf_error *error =
		!is_inner && (packet->has_deflated_packets || packet->has_zstd_packets)
			? take_compressed(reading, packet)
			: take_contents(&reading->file, packet);

	perfetto__packet__free_unpacked(packet, &allocator);
	return error;
}

static struct wf_error *take_packets(struct reading *reading, struct wf_cursor *in, bool is_inner)
{
	for (struct wf_cursor rest = *in; wf_cursor_left(&rest); *in = rest) {
		if (*rest.at++ != PACKET_TAG)
			return wf_fail(WF_ERR_DAMAGED, "a packet is damaged");

		uint64_t size = wf_cursor_varint(&rest);

		if (rest.overrun && wf_cursor_left(in) > WF_VARINT_MAX)
			return wf_fail(WF_ERR_DAMAGED, "a packet is damaged");
		if (size > MAX_PACKET)
			return too_large();

		struct wf_cursor packet = wf_cursor_slice(&rest, size);

		if (rest.overrun)
			break;
		WF_TRY(take_packet(reading, packet, is_inner));
	}
	return NULL;
}

static struct wf_error *read_packets(struct reading *reading, struct wf_source *source)
{
	struct wf_buffer *bytes = &reading->bytes;

	for (size_t got = 1; got;) {
		if (!wf_vec_reserve(bytes, bytes->count + READ_SIZE))
			return wf_memory_check();
		WF_TRY(wf_source_read(source, bytes->items + bytes->count, READ_SIZE, &got));
		bytes->count += got;

		struct wf_cursor in = wf_cursor_over(bytes->items, bytes->count);
		struct wf_error *error = take_packets(reading, &in, false);

		reading->offset += in.at - bytes->items;
		if (error)
			return error;
		bytes->count = wf_cursor_left(&in);
		if (in.at > bytes->items)
			memmove(bytes->items, in.at, bytes->count);
	}
	return bytes->count ? wf_fail(WF_ERR_DAMAGED, "it ends inside a packet") : NULL;
}

static void end_reading(struct reading *reading)
{
	collector_free(&reading->file.collector);
	wf_vec_free(&reading->file.cpus);
	wf_table_free(&reading->file.processes);
	wf_vec_free(&reading->file.names);
	wf_buffer_free(&reading->bytes);
	wf_buffer_free(&reading->unpacked);
}

static struct wf_error *read_events(struct wf_source *source,
				    const struct wf_input_options *options, struct wf_trace *trace,
				    const struct wf_event_sink *sink)
{
	WF_SCOPED(end_reading)
	struct reading reading = { .file = { trace, .collector.trace = trace } };
	struct perfetto *file = &reading.file;
	struct wf_error *error = read_packets(&reading, source);
	char place[64];

	snprintf(place, sizeof(place), "at byte %" PRIu64, reading.offset);
	error = wf_error_in(error, place);
	if (error && (!file->collector.records ||
		      (error->code != WF_ERR_DAMAGED && error->code != WF_ERR_LIMIT)))
		return error;
	if (error)
		wf_trace_damaged(trace, error, "what came before is used");
	if (file->has_stack_samples)
		wf_notes_add(&trace->warnings,
			     "its samples of call stacks are left out; 'traceconv "
			     "profile --perf FILE' makes profiles of them for 'render'");
	if (!file->collector.records)
		return wf_fail(
			WF_ERR_NO_DATA,
			"it is a Perfetto trace with no scheduler events; record it with the "
			"ftrace events sched/sched_switch and sched/sched_waking");
	return perfetto_send(file, sink);
}

/*
 * It has no magic number, only packets in field 1. A pprof profile starts in the same way, but has
 * just two small numbers in each of those, and then other fields.
 */
static bool recognises(struct wf_cursor head)
{
	const size_t largest_of_pprof = 8, enough = 3;
	size_t large = 0;
	bool is_binary = false;

	for (const uint8_t *at = head.at; at < head.end && !is_binary; at++)
		is_binary = *at < '\t';
	while (is_binary && wf_cursor_left(&head) && large < enough) {
		if (wf_cursor_varint(&head) != PACKET_TAG)
			return false;

		uint64_t size = wf_cursor_varint(&head);

		large += size > largest_of_pprof;
		wf_cursor_take(&head, size);
	}
	return is_binary && (large || !head.overrun);
}

const struct wf_input wf_input_perfetto = {
	.name = "perfetto",
	.summary = "Perfetto's traces: the scheduler, interrupts and markers",
	.recognises = recognises,
	.read_events = read_events,
};
