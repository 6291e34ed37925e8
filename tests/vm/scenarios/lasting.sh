# shellcheck shell=dash
# A long flight, while short processes bring ever new stacks.

start flight --last 2s -- workload chain 100000
flying flight
for _ in $(seq 90); do
	sleep 1
	anonymous_memory flight >>flight.memory
done
finish flight TERM
killall server worker
