# shellcheck shell=bash disable=SC2034
# memcached runs at a low priority on the CPU where gzip is compressing.

start() {
	nice -n 10 taskset -c 0 memcached -u nobody -t 2 &
	for _ in 1 2 3; do spawn client ask 11211 10 $'get stock\r\n' END; done
	warm client 30
	taskset -c 0 nice -n -10 gzip </dev/zero >/dev/null &
	for pid in $(pidof client); do taskset -pc 1 "$pid" >/dev/null; done
	sleep 2
}
