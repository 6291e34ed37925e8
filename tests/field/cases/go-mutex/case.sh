# shellcheck shell=bash disable=SC2034
# Go: the ledger's HTTP handlers queue on a sync.Mutex that is held across an fsync on a slow disk.
# A parked goroutine is no kernel wait, so the trace shows the clients' waits and one thread at a time in fsync.
disk_limits=throttling.iops-write=12

build() { CGO_ENABLED=0 GOROOT='' go build ledger.go; }

start() {
	ledger &
	for _ in 1 2 3 4; do spawn client ask 8080 20 $'GET /pay HTTP/1.1\r\nHost: ledger\r\n\r\n' $'done\n'; done
	warm client 12
}
