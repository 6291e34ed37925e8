# shellcheck shell=bash disable=SC2034
# HAProxy passes requests to a Ruby server that takes one at a time and computes for 250 ms. A monitor polls HAProxy itself.

start() {
	spawn app ruby --disable-gems /case/app.rb
	warm app 1
	haproxy -f /case/haproxy.cfg &
	for _ in 1 2 3; do spawn client ask 8080 20 $'GET /orders HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'; done
	spawn monitor ask 8080 30 $'GET /health HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'
	warm client 9
}
