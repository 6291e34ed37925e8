# shellcheck shell=bash disable=SC2034
# Three writers append to /slow/journal and fsync, while hog keeps 12 direct writes queued on the same disk.
disk_limits=throttling.iops-total=30

build() { program writer && program hog; }

start() {
	dd if=/dev/zero of=/slow/bulk bs=1M count=8 conv=fsync status=none
	hog /slow/bulk &
	for _ in 1 2 3; do spawn writer writer /slow/journal; done
	warm writer 9
}
