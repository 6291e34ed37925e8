# shellcheck shell=bash disable=SC2034
# make -j2: one long source is compiled beside eight short ones, which are done well before it.
command=(make -s -j2)

build() {
	local number
	for number in $(seq 150); do
		echo "int rule$number(int *next) { int sum = 0; while (*next) sum += *next++ % $number; return sum; }"
	done >parser.c
	for number in $(seq 8); do echo "int part$number(void) { return $number; }" >"part$number.c"; done
	printf '%s\n' 'CFLAGS = -O2' "all: parser.o $(echo part{1..8}.o)" >Makefile
}

# The first run fills the page cache.
start() {
	make -s part1.o && rm part1.o
}

truth() { ls -rt ./*.o; }
