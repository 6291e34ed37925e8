# shellcheck shell=dash
# Parallel runs of 4 s, each three times: as planted, with the slow part halved, and with the rest.

copy_kallsyms

[ "$(nproc)" -gt 1 ] && export JOBS_BURN=1
echo >huge.c
for n in $(seq 15); do echo >"small$n.c"; done

# Each of these takes the milliseconds of the slow part, and of a quick one.
list_jobs() {
	echo "$1 huge.c"
	for n in $(seq 15); do echo "$2 small$n.c"; done
}

with_make() {
	list_jobs "$2" "$3" | awk '{ print "all: job" NR "\njob" NR ":\n\t@workload job " $0 }' >Makefile
	record "$1" --only -- make -j2
}

with_ninja() {
	printf 'rule job\n  command = workload job %s\n' "\$words" >build.ninja
	list_jobs "$2" "$3" | awk '{ print "build job" NR ": job\n  words = " $0 }' >>build.ninja
	record "$1" --only -- ninja -j2
}

with_xargs() {
	list_jobs "$2" "$3" >list
	record "$1" --only -- /bin/xargs -a list -P2 -L1 workload job
}

with_background() {
	record "$1" --only -- sh -c "workload job $(($3 * 15)) small1.c & workload job $2 huge.c; true"
}

with_pipeline() {
	record "$1" --only -- sh -c "head -c $((80 * 4096)) /dev/zero |
		workload stage $(($3 / 25)) small1.c | workload stage $(($2 / 80)) huge.c |
		workload stage $(($3 / 25)) small2.c >/dev/null"
}

with_barrier() {
	record "$1" --only -- workload barrier $(($2 / 20)) $(($3 / 5))
}

for kind in make ninja xargs background pipeline barrier; do
	"with_$kind" "$kind" 4000 150
	"with_$kind" "$kind-slow-halved" 2000 150
	"with_$kind" "$kind-rest-halved" 4000 75
done
rm ./*.c
record convoy --only -- workload mutex 40 20
