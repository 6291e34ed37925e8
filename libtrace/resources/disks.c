/*
 * A device does not say which request it is working on. So those in flight share its time by what
 * they cost it.
 */
#include "disks.h"
#include "libtrace/events/kinds.h"

/* A shorter stretch goes whole to the submitter who is owed most. */
#define SHORTEST_SHARE (250 * WF_US)
/* The kernel gives up on a request after this long, so one that is older has lost its end. */
#define LONGEST_REQUEST (30 * WF_SECOND)
#define FEW_REQUESTS 4096
#define NO_SECTOR UINT64_MAX

#define SCSI_MAJOR 8
#define XEN_MAJOR 202
#define MINORS_FOR_A_DISK 16

struct disk_user {
	uint32_t submitter;
	uint64_t requests, size; /* in flight */
	double owed;
};

void wf_disks_name_device(struct wf_disks *disks, const struct wf_event *event)
{
	struct device_row *row = wf_table_put(&disks->devices, &event->other);

	if (row)
		row->name = event->other_name;
}

/* Other tools' traces have no names, but a few drivers have fixed numbers. */
wf_name wf_disks_device_name(struct wf_disks *disks, int32_t device)
{
	const struct device_row *row = wf_table_get(&disks->devices, &device);
	unsigned int major = wf_device_major(device), minor = wf_device_minor(device);

	if (row && row->name)
		return row->name;
	if ((major != SCSI_MAJOR && major != XEN_MAJOR) || minor > UINT8_MAX)
		return wf_trace_format_name(disks->trace, "%u:%u", major, minor);
	return wf_trace_format_name(disks->trace, "%s%c%.0u", major == SCSI_MAJOR ? "sd" : "xvd",
				    'a' + minor / MINORS_FOR_A_DISK, minor % MINORS_FOR_A_DISK);
}

static struct wf_disk *disk_of(struct wf_disks *disks, const struct wf_event *event)
{
	struct device_row *row = wf_table_put(&disks->devices, &event->other);

	if (!row || row->disk || !(row->disk = wf_alloc(1, sizeof(*row->disk))))
		return row ? row->disk : NULL;

	const char *name = wf_trace_text(disks->trace, wf_disks_device_name(disks, event->other));

	row->disk->device = event->other;
	row->disk->shared_until = event->time;
	row->disk->thread =
		(struct wf_thread){ .id = ++*disks->last_thread_id,
				    .name = wf_trace_format_name(disks->trace, "[disk %s]", name),
				    .leader = &row->disk->thread,
				    .kernel = true,
				    .disk = true };
	return row->disk;
}

static void serve(const struct wf_disks *disks, struct wf_disk *disk, struct disk_user *user,
		  uint64_t ns)
{
	struct wf_service service = { &disk->thread, disk->shared_until, disk->shared_until + ns,
				      .device = disk->device };

	disk->shared_until = service.end;
	if (user)
		user->owed -= (double)ns;
	if (user && user->submitter) {
		const struct wf_submitter *who = &disks->submitters.items[user->submitter - 1].key;

		service.submitter = who->thread;
		service.name = who->name;
		service.deputy = who->deputy;
	}
	if (ns)
		disks->observer->service(disks->observer->context, &service);
}

static double cost_of(const struct disk_user *user, double cost_of_a_request)
{
	return (double)user->requests * cost_of_a_request + (double)user->size;
}

static void share_until(const struct wf_disks *disks, struct wf_disk *disk, uint64_t now)
{
	struct disk_user *most_owed = NULL;

	if (!disks->observer->service || now <= disk->shared_until)
		return;

	double fixed = wf_disk_cost_of_a_request(&disk->cost), total = 0;

	wf_vec_for_each(user, &disk->users)
		total += cost_of(user, fixed);
	wf_vec_for_each(user, &disk->users) {
		user->owed += (double)(now - disk->shared_until) * cost_of(user, fixed) / total;
		most_owed = !most_owed || user->owed > most_owed->owed ? user : most_owed;
	}
	wf_vec_for_each(user, &disk->users) {
		uint64_t left = now - disk->shared_until;

		if (user != most_owed && user->owed >= SHORTEST_SHARE)
			serve(disks, disk, user,
			      user->owed < (double)left ? (uint64_t)user->owed : left);
	}
	serve(disks, disk, most_owed, now - disk->shared_until);
}

static struct disk_user *user_of(struct wf_disk *disk, uint32_t submitter)
{
	wf_vec_for_each(user, &disk->users)
		if (user->submitter == submitter)
			return user;
	return wf_vec_slot(&disk->users, disk->users.count);
}

static void set_size(struct wf_disk *disk, struct request_row *request, uint64_t size)
{
	struct disk_user *user = size != request->size ? user_of(disk, request->submitter) : NULL;

	if (!user)
		return;
	user->submitter = request->submitter;
	user->requests += !!size - !!request->size;
	user->size += size - request->size;
	request->size = size;
	if (!user->requests)
		*user = disk->users.items[--disk->users.count];
}

static void drop_old_requests(struct wf_disks *disks, uint64_t now)
{
	struct wf_disks old = *disks;

	memset(&disks->requests, 0, sizeof(disks->requests));
	wf_vec_for_each(request, &old.requests) {
		int32_t device = (int32_t)request->key.device;
		struct request_row *kept = request->time && now - request->time < LONGEST_REQUEST
						   ? wf_table_put(&disks->requests, &request->key)
						   : NULL;

		if (kept)
			*kept = *request;
		else
			set_size(wf_table_get(&disks->devices, &device)->disk, request, 0);
	}
	wf_table_free(&old.requests);
	disks->requests_kept = disks->requests.count;
}

static uint32_t id_of(struct wf_disks *disks, const struct wf_submitter *submitter)
{
	struct submitter_row *row =
		submitter->thread ? wf_table_put(&disks->submitters, submitter) : NULL;

	return wf_table_id(&disks->submitters, row);
}

struct wf_disk *wf_disks_follow(struct wf_disks *disks, const struct wf_event *event,
				const struct wf_submitter *submitter)
{
	struct wf_disk *disk = disk_of(disks, event);
	uint64_t sectors = (uint32_t)event->more[0];
	struct request_key key = { (uint32_t)event->other, sectors ? event->value : NO_SECTOR };

	if (!disk || !disks->observer->service)
		return disk;
	if (disks->requests.count > 2 * disks->requests_kept + FEW_REQUESTS)
		drop_old_requests(disks, event->time);

	struct request_row *request = wf_table_put(&disks->requests, &key);

	if (!request)
		return disk;
	if (event->type == WF_EVENT_BLOCK_SUBMIT) {
		uint32_t id = id_of(disks, submitter);

		/* The kernel turns this flag into a request of its own, which has no sector. */
		if (*wf_trace_text(disks->trace, event->other_name) == 'F')
			disk->flusher = id;
		request->submitter = request->size ? request->submitter : id;
		request->time = event->time;
		return disk;
	}
	share_until(disks, disk, event->time);
	if (event->type == WF_EVENT_BLOCK_ISSUE) {
		if (!disk->users.count)
			disk->last_progress = event->time;
		if (!sectors && !request->size)
			request->submitter = disk->flusher;
		set_size(disk, request, sectors + 1);
		request->time = event->time;
	} else if (request->size) {
		wf_disk_cost_learn(&disk->cost,
				   event->time - WF_MIN(event->time, disk->last_progress), sectors);
		disk->last_progress = event->time;
		set_size(disk, request, 0);
		request->time = request->submitter = 0;
	}
	return disk;
}

void wf_disks_settle(struct wf_disks *disks, uint64_t now)
{
	wf_vec_for_each(device, &disks->devices) {
		if (!device->disk)
			continue;
		share_until(disks, device->disk, now);
		device->disk->users.count = 0;
	}
	wf_table_free(&disks->requests);
}

void wf_disks_free(struct wf_disks *disks)
{
	wf_vec_for_each(device, &disks->devices) {
		if (device->disk)
			wf_vec_free(&device->disk->users);
		free(device->disk);
	}
	wf_table_free(&disks->devices);
	wf_table_free(&disks->submitters);
	wf_table_free(&disks->requests);
}
