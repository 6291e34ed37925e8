# shellcheck shell=dash
# Things that go wrong during a recording.

copy_kallsyms

begin killed
workload chain 150
workload clock >killed.clock
finish killed KILL
eventually no_instances
ended watchdog $?

workload pingpong 100000000 &
eventually pidof pong
record limited --max-size 64K

dd if=/dev/zero of=/data/spare bs=1k count=200
dd if=/dev/zero of=/data/filler bs=64k
dd if=/dev/zero of=/data/crumbs bs=1k
sync
rm /data/spare
sync
step full recorder -o /data/full.wft -d 60
mv /data/full.wft .
rm /data/filler /data/crumbs

{
	recorder -o - -d 60 2>closed.err
	ended closed $?
} | head -c 20000 >closed.wft

# The reader takes nothing until the recorder has had to stop tracing on its own.
tracing_is() {
	[ "$(cat "$TRACEFS"/instances/wakeflame-*-plain/tracing_on 2>/dev/null)" = "$1" ]
}
{
	recorder -o - -d 8 -b 64K 2>stalled.err
	ended stalled $?
} | {
	dd bs=1 count=12 2>/dev/null
	eventually tracing_is 1 >&2
	eventually tracing_is 0 >&2
	overruns >stalled.overruns
	cat
} >stalled.wft

mkfifo unread
exec 3<>unread
head -c 60000 /dev/zero >&3
# shellcheck disable=SC2086 # two words
$RECORD -o unread 2>abandoned.err &
echo $! >abandoned.pid
sleep 6
finish abandoned TERM
killall ping pong

# The chain outlasts the stall however slow the guest is, so some of its sleeps are recorded.
begin overrun -b 256K
workload chain 100000 &
sleep 1
signal overrun STOP
workload pingpong 3000
signal overrun CONT
sleep 2
killall client server worker
wait $!
sleep 1
overruns >overrun.overruns
finish overrun INT

if [ -e /sys/devices/system/cpu/cpu1/online ]; then
	begin offline
	echo 0 >/sys/devices/system/cpu/cpu1/online
	workload chain 10
	finish offline INT
	begin online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	taskset 2 workload burn 500
	finish online INT
	echo 0 >/sys/devices/system/cpu/cpu1/online
	begin online-only --only --user-stacks perf -- sh -c 'until [ -e back ]; do sleep 0.2; done; taskset 2 workload burn 1500'
	echo 1 >/sys/devices/system/cpu/cpu1/online
	touch back
	finish online-only
	begin back-sampled -F 199 --user-stacks none
	for state in 0 1; do echo $state >/sys/devices/system/cpu/cpu1/online; done
	taskset 2 workload burn 1500
	finish back-sampled INT
fi

begin long --user-stacks none -- sh -c 'workload chain 100 & workload rename 150000; wait; touch finished; sleep 100'
eventually test -e finished
cat "/proc/$(cat long.pid)/status" >long.memory
finish long TERM

# shellcheck disable=SC2016 # for the inner shell
begin busy -- sh -c 'workload rename 60000 & for i in $(seq 300); do workload brief 1; done; wait; touch done; sleep 100'
eventually test -e "done"
cat "/proc/$(cat busy.pid)/status" >busy.memory
finish busy TERM
