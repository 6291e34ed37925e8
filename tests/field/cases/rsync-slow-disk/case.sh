# shellcheck shell=bash disable=SC2034
# rsync copies to a disk that takes 1 MB a second, and the kernel lets it have only a few dirty pages.
disk_limits=throttling.bps-write=1000000

start() {
	head -c 60M /dev/zero >/tmp/archive
	echo 4000000 >/proc/sys/vm/dirty_bytes
	rsync /tmp/archive /slow/archive &
	sleep 6
}

truth() { ls -Al /slow; }
