# shellcheck shell=dash
# A program that signs its return addresses, on a CPU that does so.

grep -o paca /proc/cpuinfo >features
record all -- sh -c 'frames-bare; frames-linked'
