# shellcheck shell=dash
# Four stages, of which one is slow.

record pipeline -- workload pipeline 5000
