// A small service with deep stacks, whose system calls go through inlined wrappers.
package main

import (
	"crypto/sha256"
	"encoding/json"
	"os"
	"sort"
	"strconv"
	"syscall"
	"time"
)

type handler func(request []byte) []byte

type order struct {
	Items []int
	Next  *order
}

var journal int

func appendEntry(entry []byte) {
	syscall.Write(journal, entry)
}

//go:noinline
func store(request []byte) []byte {
	for i := 0; i < 40; i++ {
		appendEntry(request)
	}
	return request
}

//go:noinline
func price(request []byte) []byte {
	var parsed order
	if json.Unmarshal(request, &parsed) != nil {
		os.Exit(1)
	}
	sort.Ints(parsed.Items)
	reply, _ := json.Marshal(parsed)
	return store(reply)
}

func withChecksum(next handler) handler {
	return func(request []byte) []byte {
		sum := sha256.Sum256(request[:64])
		return append(next(request), sum[0])
	}
}

func withRetry(next handler) handler {
	return func(request []byte) []byte {
		if reply := next(request); len(reply) > 0 {
			return reply
		}
		return next(request)
	}
}

// While the one goroutine naps, its thread waits in the scheduler.
//
//go:noinline
func warmUp() {
	for i := 0; i < 10; i++ {
		time.Sleep(10 * time.Millisecond)
	}
}

func main() {
	warmUp()
	milliseconds, _ := strconv.Atoi(os.Args[1])
	journal, _ = syscall.Open("/dev/null", syscall.O_WRONLY, 0)
	serve := handler(price)
	for i := 0; i < 15; i++ {
		serve = withRetry(withChecksum(serve))
	}
	sample := order{Next: &order{Next: &order{}}}
	for i := 0; i < 100; i++ {
		sample.Items = append(sample.Items, i*7919%101)
	}
	request, _ := json.Marshal(sample)
	for start := time.Now(); time.Since(start).Milliseconds() < int64(milliseconds); {
		serve(request)
	}
}
