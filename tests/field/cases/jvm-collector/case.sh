# shellcheck shell=bash disable=SC2034
# Java: a janitor calls System.gc() over a large live heap, and each collection stops the four request threads.
jdk=/usr/lib/jvm/default-java/bin

build() { $jdk/javac -XDstringConcat=inline Heap.java; }

start() {
	$jdk/java -Xmx256m -XX:+UseSerialGC Heap >>/tmp/waits/request &
	warm request 100
}
