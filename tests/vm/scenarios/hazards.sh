# shellcheck shell=dash
# Programs and limits that a recording must survive, and what it must leave alone.

copy_kallsyms

step first-default recorder -- sh -c 'sleep 0.1' --password=hunter2
step second-default recorder -- true
step redirected sh -c "umask 022; $RECORD -o - -- true >redirected.wft"
stat -c %a redirected.wft >redirected.mode
step why-save wakeflame why --only --save s.wft -o ./s.wft -- touch ran
ln -s linked.wft link.txt
step why-link wakeflame why --only --save linked.wft -o link.txt -- true

record orphans -- sh -c '(sleep 30 &); true'
record timed-orphans -d 0.5 -- sh -c 'sleep 31; true'
killall sleep
record no-sched --without sched -- workload burn 500
step old-kernel workload as-old-kernel wakeflame record -o old-kernel.wft --budget 0 -- workload chain 5

# Nothing reads the stream until the time is long up.
mkfifo unread
exec 3<>unread
head -c 65000 /dev/zero >&3
start unread-stream -d 1 -o unread -- sleep 32
sleep 8
pidof sleep >unread-stream.left
finish unread-stream TERM
exec 3>&-

# Polling for its end would give the recorder ten programs a second that are no part of the load.
mkfifo /tmp/mapped
begin maps -- sh -c 'workload maps 14000 40; echo >/tmp/mapped; sleep 100'
own_cpu_time maps >maps.before
read -r _ </tmp/mapped
own_cpu_time maps >maps.after
anonymous_memory maps >maps.memory
finish maps TERM
killall sleep
record maps-timed -d 2 -- workload maps 20000 1000

step no-lock workload without-ipc-lock wakeflame record -o no-lock.wft -- workload deep 12
step no-lock-doctor workload without-ipc-lock wakeflame doctor
workload crowd 300 &
eventually pidof crowd
step few-descriptors sh -c "ulimit -n 1024; $RECORD -o few-descriptors.wft --only -d 1 -p $!"
kill $!

workload stuck >stuck.child &
stuck=$!
eventually test -s stuck.child
sleep 2
step maps-hang timeout 2 cat "/proc/$stuck/maps"
step stat-hangs timeout 2 cat "/proc/$(cut -d' ' -f2 stuck.child)/stat"
record stuck -d 1 -p $stuck
begin freed -p $stuck
fsfreeze --unfreeze /data
sleep 1
finish freed INT
kill $stuck
wait $stuck

# Their functions are in no table that the recorder has read.
real_kallsyms
rm /data/mapped
umount /data
rmmod ext4 jbd2
record module -- sh -c 'insmod /modules/*-jbd2.ko; insmod /modules/*-ext4.ko
	mount -t ext4 /dev/vda /data && dd if=/dev/zero of=/data/synced count=1 conv=fsync'
