# shellcheck shell=dash
# Stacks that frame pointers alone get wrong.

copy_kallsyms

# shellcheck disable=SC2016 # for the inner shell
record all -- sh -c 'for build in bare linked debug musl i386; do frames-$build; done'
record library -- frames-linked library
record stall -- frames-bare stall
record change -- frames-bare change

for build in bare linked musl i386; do
	frames-$build deadlock >"$build.stuck" &
	eventually grep -q stuck "$build.stuck"
	usleep 100000
done
record hung -d 0.3
record hung-ftrace --user-stacks ftrace --only -d 0.3 -p "$(pidof frames-bare)"
for build in bare linked; do
	step "peer-$build" eu-stack -q -p "$(pidof frames-$build)"
done
killall frames-bare frames-linked frames-musl frames-i386
