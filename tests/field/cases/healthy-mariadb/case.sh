# shellcheck shell=bash disable=SC2034
# MariaDB under a light load, with nothing planted.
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
	for _ in 1 2 3; do spawn seller talk /tmp/socket 200 'SELECT sold FROM shop.stock'; done
	warm seller 12
}
