# shellcheck shell=bash disable=SC2034
# Node.js: a timer's renderReport spins for 600 ms at a time on the event loop, so two clients' trivial requests wait.
# The libuv pool is idle but for a stat now and then. The perf map names the JavaScript frames.

start() {
	node --perf-basic-prof --interpreted-frames-native-stack --no-logfile-per-isolate --logfile=/dev/null server.js &
	for _ in 1 2; do spawn client ask 8080 80 $'GET /ping HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'; done
	warm client 40
}
