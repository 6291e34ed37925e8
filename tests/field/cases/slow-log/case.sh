# shellcheck shell=bash disable=SC2034
# nginx logs into a pipe, and the shipper at its other end takes a page only every 400 ms.

start() {
	mkdir -p /var/lib/nginx
	mkfifo /run/access.pipe
	# shellcheck disable=SC2016 # Perl's variables
	spawn shipper perl -e 'open $in, "<", "/run/access.pipe"; fcntl $in, 1031, 4096;
		select undef, undef, undef, 0.4 while sysread $in, $page, 4096'
	nginx -e stderr -c /case/nginx.conf &
	for _ in 1 2 3; do spawn client ask 8080 10 "GET /$(printf %01000d 0) HTTP/1.1"$'\r\nHost: shop\r\n\r\n' $'done\n'; done
	warm client 30
}
