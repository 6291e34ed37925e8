# shellcheck shell=bash disable=SC2034
# C++ at -O2 without frame pointers: order-workers, 15 calls and several KiB of stack deep, take a std::mutex
# that rebalancer holds across a sleep of 500 ms. A mailer pool idles on a condition variable, with a job now and then.

build() { g++ -O2 -fomit-frame-pointer -pthread -I"$PROGRAMS" -o shop shop.cc; }

start() {
	spawn shop shop
	warm shop 20
}
