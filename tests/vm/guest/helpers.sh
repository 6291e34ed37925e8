# shellcheck shell=dash
# What the scenarios share. They only act and save; the tests outside judge what was saved.

TRACEFS=/sys/kernel/tracing
if [ -x /bin/wakeflame ]; then
	RECORD="wakeflame record" TOOL=wakeflame
else
	RECORD=wakeflame-record TOOL=wakeflame-record
fi
export TRACEFS RECORD TOOL

# step NAME COMMAND...: saves NAME.out, NAME.err and NAME.status
step() {
	local name=$1
	shift
	"$@" >"$name.out" 2>"$name.err"
	ended "$name" $?
}

ended() {
	echo "$2" >"$1.status"
	echo "$1 ended with status $2 at $(cut -d" " -f1 /proc/uptime) s" >/dev/console
	instances >"$1.instances"
}

instances() {
	find "$TRACEFS/instances" -mindepth 1 -maxdepth 1 ! -name 'pin?' 2>/dev/null | sed 's|.*/||'
}

recorder() {
	# shellcheck disable=SC2086 # two words
	$RECORD "$@"
}

# record NAME ARGUMENT...: a step that records NAME.wft
record() {
	local name=$1
	shift
	step "$name" recorder -o "$name.wft" "$@"
}

# eventually COMMAND...: waits until it succeeds
eventually() {
	for _ in $(seq 300); do
		"$@" && return
		usleep 100000
	done
	echo "gave up waiting for: $*"
	return 1
}

# start NAME ARGUMENT...: records in the background
start() {
	local name=$1
	shift
	# shellcheck disable=SC2086 # two words
	$RECORD -o "$name.wft" "$@" >"$name.out" 2>"$name.err" &
	echo $! >"$name.pid"
}

# begin NAME ARGUMENT...: the same, but returns only once tracing is on
begin() {
	start "$@"
	eventually test -s "$1.wft"
}

# signal NAME SIGNAL
signal() {
	kill "-$2" "$(cat "$1.pid")"
}

# finish NAME [SIGNAL]
finish() {
	[ $# = 1 ] || signal "$1" "$2"
	wait "$(cat "$1.pid")"
	ended "$1" $?
}

# flying NAME: waits until a flight recorder has begun
flying() {
	eventually grep -q Keeping "$1.err"
}

# anonymous_memory NAME: in kB
anonymous_memory() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/$(cat "$1.pid")/status"
}

# own_cpu_time NAME: in hundredths of a second, for the recorder and then for its ended children
own_cpu_time() {
	awk '{ print $14 + $15, $16 + $17 }' "/proc/$(cat "$1.pid")/stat"
}

# copy_kallsyms: until the scenario ends, recorders read a copy, and so start in two thirds of the
# time. Call real_kallsyms before loading a module or hiding addresses.
copy_kallsyms() {
	cat /proc/kallsyms >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
}

real_kallsyms() {
	umount /proc/kallsyms
}

no_instances() {
	[ -z "$(instances)" ]
}

# settings FOLDER: all that a tracer can change in it
settings() (
	cd "$1" || exit
	ls instances 2>/dev/null
	grep . tracing_on trace_clock current_tracer buffer_size_kb set_event set_event_pid options/* \
		events/sched/sched_switch/trigger events/sched/sched_waking/trigger \
		events/sched/sched_switch/filter events/irq/irq_handler_entry/trigger
)

# overruns: the events that the one recorder's ring buffers have lost so far, without their twins
overruns() {
	cat "$TRACEFS/instances/$(instances | sort | tail -n 1)"/per_cpu/cpu*/stats |
		awk '$1 == "overrun:" { sum += $2 } END { print sum }'
}

# make_slow_disks: two that take 15 ms of the guest's own time for each request. The first is /slow.
make_slow_disks() {
	insmod /spare/configfs.ko
	insmod /spare/null_blk.ko nr_devices=2 gb=1 memory_backed=1 irqmode=2 completion_nsec=15000000 \
		hw_queue_depth=4 no_sched=1 max_sectors=64
	mount -o remount,ro /data
	dd if=/dev/vda of=/dev/nullb0 bs=1M oflag=direct
	mount -o remount,rw /data
	mkdir /slow
	mount -t ext4 /dev/nullb0 /slow
	dd if=/dev/zero of=/slow/table bs=128k count=2 oflag=direct
}
