# shellcheck shell=bash disable=SC2034
# Java: four http-worker threads enter a synchronized block that cache-refresh holds across Thread.sleep(600).
# A mail-sender pool is idle but for a trivial job now and then.

jdk=/usr/lib/jvm/default-java/bin

build() { $jdk/javac -XDstringConcat=inline Shop.java; }

start() {
	$jdk/java -Xmx64m -XX:+UseSerialGC Shop >>/tmp/waits/http-worker &
	warm http-worker 40
}
