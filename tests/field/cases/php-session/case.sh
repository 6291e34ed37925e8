# shellcheck shell=bash disable=SC2034
# Apache and PHP-FPM: an export keeps its session open for 700 ms, so the same user's page views wait for the session's file.

start() {
	php-fpm8.2 -n -F -y /case/fpm.conf &
	apache2 -f /case/apache.conf -DFOREGROUND &
	await test -S /run/fpm.sock
	spawn exporter ask 8080 100 $'GET /page.php?export HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'
	for _ in 1 2 3; do spawn browser ask 8080 80 $'GET /page.php HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'; done
	warm browser 15
}
