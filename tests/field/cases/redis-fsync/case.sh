# shellcheck shell=bash disable=SC2034
# Redis syncs its log before each reply, on a disk that takes ten writes a second.
disk_limits=throttling.iops-write=10

start() {
	redis-server --appendonly yes --appendfsync always --dir /slow >/dev/null &
	await redis-cli ping
	for _ in 1 2 3; do spawn client ask 6379 20 $'SET stock 5\r\n' +OK; done
	warm client 15
}
