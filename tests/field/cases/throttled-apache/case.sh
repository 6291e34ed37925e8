# shellcheck shell=bash disable=SC2034
# Apache's cgroup has 10 ms of CPU in every 200, and its clients are outside.

start() {
	echo 'done' >page
	cgroup cpu web
	(echo 0 >/sys/fs/cgroup/web/cgroup.procs && exec apache2 -f /case/apache.conf -DFOREGROUND) &
	for _ in 1 2 3; do spawn client ask 8080 10 $'GET /page HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'; done
	warm client 12
	echo '10000 200000' >/sys/fs/cgroup/web/cpu.max
	sleep 1
}
