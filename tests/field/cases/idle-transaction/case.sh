# shellcheck shell=bash disable=SC2034
# MariaDB: a batch job locks a row, and then sleeps on its own side with the transaction open.
server='--no-defaults --user=root --innodb-log-file-size=8M --innodb-buffer-pool-size=16M'

build() {
	# shellcheck disable=SC2086 # several words
	mariadb-install-db $server --datadir="$PWD/data" --skip-test-db
	program talk
}

sql() {
	mariadb --no-defaults -S /tmp/socket "$@"
}

start_server() {
	# shellcheck disable=SC2086 # several words
	mariadbd $server --datadir=/case/data --skip-networking --socket=/tmp/socket 2>/dev/null &
	await sql -e 'SELECT 1'
	sql -e 'CREATE DATABASE shop; CREATE TABLE shop.stock (id INT PRIMARY KEY, sold INT);
		INSERT INTO shop.stock VALUES (1, 0)'
}

start() {
	start_server
	spawn batch talk /tmp/socket 100 'BEGIN; UPDATE shop.stock SET sold = 0' 1200 COMMIT
	for _ in 1 2 3; do spawn seller talk /tmp/socket 150 'UPDATE shop.stock SET sold = sold + 1'; done
	warm seller 12
}
