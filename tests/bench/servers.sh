#!/bin/bash
# Usage: servers.sh prepare|redis|nginx|pgbench|build|threads
# One saturating load, in this folder. It prints the work done, how much of it a second, and for a
# server the 99th percentile of its latency in microseconds.
set -euo pipefail
root=$(dirname "$0")/../..
PATH=$PATH:/usr/sbin:$(echo /usr/lib/postgresql/*/bin)
export PGHOST=$PWD PGUSER=user PGDATABASE=postgres

wait_for() {
	until test -e "$1"; do sleep 0.01; done
}

stop_server() {
	kill "-${1:-TERM}" $!
	wait $!
}

# timed WORK COMMAND...
timed() {
	local start=$EPOCHREALTIME
	"${@:2}"
	awk "BEGIN { print \"work $1 rate\", $1 / ($EPOCHREALTIME - $start) }"
}

start_postgres() {
	setpriv --reuid nobody --regid nogroup --clear-groups \
		postgres -D data -c listen_addresses= -c fsync=off -k "$PWD" 2>postgres.log &
	until pg_isready -q; do sleep 0.02; done
}

case $1 in
prepare)
	setpriv --reuid nobody --regid nogroup --clear-groups initdb -N -U user data >/dev/null 2>&1
	start_postgres
	pgbench -q -i -s 4 2>/dev/null
	stop_server INT
	seq 300 >page.html
	/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])' >port
	cat >nginx.conf <<-END
		daemon off; pid nginx.pid; worker_processes 1; events {}
		http { access_log off; server { listen 127.0.0.1:$(cat port); root $PWD; } }
	END
	;;
redis)
	redis-server --port 0 --unixsocket socket --save '' >/dev/null &
	wait_for socket
	redis-benchmark -s socket -c 2 -n 150000 -t get --csv |
		awk -F'"' 'NR == 2 { print "work 150000 rate", $4, "p99", 1000 * $14 }'
	stop_server
	;;
nginx)
	nginx -p "$PWD" -c nginx.conf -e error.log &
	wait_for nginx.pid
	wrk -t 1 -c 4 -d 5 --latency "http://127.0.0.1:$(cat port)/page.html" | awk '
		$1 == "99%" { p99 = $2 * ($2 ~ /us/ ? 1 : 1000) }
		$2 == "requests" { work = $1 }
		$1 == "Requests/sec:" { print "work", work, "rate", $2, "p99", p99 }'
	stop_server
	;;
pgbench)
	start_postgres
	rate=$(pgbench -n -S -c 4 -j 2 -T 5 --log --sampling-rate 0.02 | awk '$1 == "tps" { print $3 }')
	stop_server INT
	sort -n -k 3 pgbench_log.* | awk -v rate="$rate" '
		{ latency[NR] = $3 }
		END { print "work", 5 * rate, "rate", rate, "p99", latency[int(0.99 * NR)] }'
	rm pgbench_log.*
	;;
build)
	timed 1 env -u MAKEFLAGS make -s -C "$root" -j"$(nproc)" O="$PWD/objects" CFLAGS=-O0 "$PWD/objects/libwakeflame.a"
	rm -r objects
	;;
threads)
	timed 40000 "$WAKEFLAME_BUILD/tests/workload-dynamic" threads 40000
	;;
esac
