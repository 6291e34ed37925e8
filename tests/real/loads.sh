#!/bin/bash
# Usage: loads.sh NAME [HOST]
# Runs one real program under load for a few seconds, in this folder. With a host, postgres uses TCP.
set -euo pipefail
here=$(dirname "$0")
PATH=$PATH:/usr/sbin:$(echo /usr/lib/postgresql/*/bin)
SECONDS_OF_LOAD=5

eventually() {
	for _ in $(seq 300); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.1
	done
	return 1
}

as_nobody() {
	setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

free_port() {
	/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

stop_server() {
	kill $!
	wait $!
}

case $1 in
python3)
	/usr/bin/python3 "$here/programs/documents.py"
	;;
perl)
	perl -MPod::Text -MFile::Find -e '
		my $end = time + shift;
		find({ no_chdir => 1, wanted => sub {
			return unless /\.pm$/ && time < $end;
			Pod::Text->new->parse_from_file($_, "/dev/null");
			select undef, undef, undef, 0.002;
		} }, "/usr/share/perl") while time < $end' $SECONDS_OF_LOAD
	;;
cc1plus)
	g++ -O2 -pipe -c "$here/programs/orders.cpp"
	;;
postgres)
	PGPORT=$(free_port) PGHOST=${2:-$PWD}
	export PGPORT PGHOST
	as_nobody initdb -N -U user data
	as_nobody pg_ctl -D data -w -o "-c listen_addresses=${2:-} -k $PWD" start
	pgbench -U user -i -s 2 postgres
	pgbench -U user -c 6 -T $SECONDS_OF_LOAD postgres
	as_nobody pg_ctl -D data -w stop
	;;
mariadbd)
	bench=(sysbench oltp_read_write --mysql-socket="$PWD/socket" --mysql-user=root --mysql-db=test)
	mariadb-install-db --no-defaults --user=root --datadir="$PWD/data"
	mariadbd --no-defaults --user=root --datadir="$PWD/data" --skip-networking --socket="$PWD/socket" &
	eventually "${bench[@]}" prepare
	"${bench[@]}" --threads=6 --time=$SECONDS_OF_LOAD run
	stop_server
	;;
nginx)
	port=$(free_port)
	seq 5000 >page.html
	cat >nginx.conf <<-END
		daemon off; pid nginx.pid; worker_processes 2; events {}
		http {
			access_log access.log; gzip on;
			server { listen 127.0.0.1:$port; location / { proxy_pass http://unix:$PWD/socket; } }
			server { listen unix:$PWD/socket; root $PWD; }
		}
	END
	nginx -p "$PWD" -c nginx.conf -e error.log &
	eventually test -s nginx.pid
	wrk -t 1 -c 4 -d $SECONDS_OF_LOAD -H 'Accept-Encoding: gzip' "http://127.0.0.1:$port/page.html"
	stop_server
	;;
redis-server)
	redis-server --port 0 --unixsocket socket --appendonly yes &
	eventually test -S socket
	redis-benchmark -s socket -q -c 2 -n 25000 -t set,get,lpush,zadd,lrange_100
	stop_server
	;;
orders | ledger)
	"./$1" $SECONDS_OF_LOAD
	;;
esac
