# shellcheck shell=dash
# Waits that begin before the recording. A cgroup's limit holds up the disk.

mkdir /tmp/groups
mount -t cgroup2 none /tmp/groups
echo +io >/tmp/groups/cgroup.subtree_control
mkdir /tmp/groups/held

limit_reads() {
	echo "$(cat /sys/block/vda/dev) rbps=$1" >/tmp/groups/held/io.max
}

all_wait() {
	[ "$(cat /proc/[0-9]*/stat | grep -cE '\((cached|queued|direct|device)\) D')" = 4 ]
}

dd if=/dev/zero of=/data/unread bs=64k count=1 oflag=direct
limit_reads 2
sh -c 'echo $$ >/tmp/groups/held/cgroup.procs; exec workload four-reads' &
eventually all_wait
record before --user-stacks none -d 0.2 -p $!
limit_reads max
wait $!
