# shellcheck shell=bash disable=SC2034
# nginx under a light load, with nothing planted.

start() {
	mkdir -p /var/lib/nginx
	nginx -e stderr -c /case/nginx.conf &
	for _ in 1 2 3; do spawn client ask 8080 100 $'GET / HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'; done
	warm client 12
}
