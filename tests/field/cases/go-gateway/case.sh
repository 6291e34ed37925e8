# shellcheck shell=bash disable=SC2034
# A Go gateway asks a backend that sleeps 300 ms for each request. A monitor polls the gateway itself.

build() { CGO_ENABLED=0 GOROOT='' go build gateway.go && program slowdb; }

start() {
	slowdb &
	gateway &
	for _ in 1 2 3; do spawn client ask 8080 20 $'GET /orders HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'; done
	spawn monitor ask 8080 50 $'GET /health HTTP/1.1\r\nHost: shop\r\n\r\n' $'done\n'
	warm client 15
}
