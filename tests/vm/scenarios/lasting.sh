# shellcheck shell=dash
# A long flight, while short processes bring ever new stacks.

start flight --last 2s -- workload chain 100000
flying flight
for _ in $(seq 30); do
	sleep 2
	anonymous_memory flight >>flight.memory
done
finish flight TERM
killall server worker
