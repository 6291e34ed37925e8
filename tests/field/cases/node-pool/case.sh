# shellcheck shell=bash disable=SC2034
# Node.js: each login derives a key in libuv's pool, which has one thread. A monitor polls the event loop.

start() {
	UV_THREADPOOL_SIZE=1 node server.js &
	for _ in 1 2 3; do spawn client ask 8080 20 $'GET /login HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'; done
	spawn monitor ask 8080 50 $'GET /health HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'
	warm client 12
}
