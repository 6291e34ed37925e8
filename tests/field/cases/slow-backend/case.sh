# shellcheck shell=bash disable=SC2034
# nginx, with one worker, proxies the clients' requests to slowdb, which sleeps 300 ms for each.
# An unrelated healthcheck polls a static location, and so wakes the worker far more often.

build() { program slowdb; }

start() {
	mkdir -p /var/lib/nginx
	slowdb &
	nginx -e stderr -c /case/nginx.conf &
	for pause in 10 25 40; do spawn client ask 8080 $pause $'GET /orders HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'; done
	spawn healthcheck ask 8080 50 $'GET /health HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'
	warm client 15
}
