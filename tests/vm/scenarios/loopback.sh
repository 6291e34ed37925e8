# shellcheck shell=dash
# A client and a server that talk over TCP.

ip link set lo up
record loopback -- workload loopback 30
