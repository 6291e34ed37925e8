# shellcheck shell=bash disable=SC2034
# Apache under a light load, with nothing planted.

start() {
	echo 'done' >page
	apache2 -f /case/apache.conf -DFOREGROUND &
	for _ in 1 2 3; do spawn client ask 8080 200 $'GET /page HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'; done
	warm client 12
}
