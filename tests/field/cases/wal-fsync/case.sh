# shellcheck shell=bash disable=SC2034
# PostgreSQL commits four pgbench connections' inserts, with its WAL on a disk that takes two writes a second.
disk_limits=throttling.iops-write=2
bin=/usr/lib/postgresql/15/bin
as_postgres='setpriv --reuid postgres --regid postgres --clear-groups'

build() {
	install -d -o postgres -m 700 data
	$as_postgres $bin/initdb -D data -A trust --locale=C --wal-segsize=4 --no-sync >/dev/null
	$as_postgres $bin/postgres --single -F -D data -c log_checkpoints=off postgres >/dev/null <<<'CREATE TABLE orders (amount int)'
}

start() {
	export PGHOST=/tmp PGUSER=postgres
	mv data/pg_wal /slow && ln -s /slow/pg_wal data && sync
	$as_postgres $bin/postgres -D data -k /tmp -h '' -c log_min_duration_statement=0 2>>/tmp/waits/log &
	await $bin/pg_isready
	$bin/pgbench -n -T 900 -c 4 -j 4 -f order.sql >/dev/null &
	warm log 25
}

truth() { sed -n 's/.*duration: \(.*\) ms .*INSERT.*/\1/p' /tmp/waits/log >/tmp/commits; waits /tmp/commits; }
