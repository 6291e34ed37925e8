# shellcheck shell=dash
# Ordinary recordings.

record chain -- workload chain 50
record only --only -- workload chain 25
workload pingpong 100000000 &
record only-loaded --only -- workload pingpong 1500
kill $!
killall pong
record trigger --budget 0 -- workload chain 25
record option --budget 0 --stacks option -- workload chain 25
record burn -- workload burn 2000
record interrupt --tick interrupt --without irq -- sh -c 'workload chain 50 & workload burn 2000; wait'
record exec --only -- workload exec-from-thread workload chain 25
record deep -F 199 -- workload deep 40
record lock -- workload contend 8
step doctor "$TOOL" doctor
record execs -- workload execs 12 600000
record execs-only --only -- workload execs 12 600000
record status --only -- sh -c 'exit 7'

{
	recorder -o - -- sh -c 'echo from the command; workload chain 5' 2>stream.err
	ended stream $?
} | cat >stream.wft

mkfifo never
cat never &
workload family &
family=$!
eventually pidof cat
record attached -d 1 -p $family
record attached-only -d 1 -p $family --only
kill $family
record timed -d 1500ms -- sleep 100
killall cat

# Nothing but the one file, on a file system that cannot be written.
mkdir -p /bare/proc /bare/sys
cp /bin/wakeflame-record /bare
mount --bind /bare /bare && mount -o remount,bind,ro /bare
step bare chroot /bare /wakeflame-record -d 0.5 -o -
