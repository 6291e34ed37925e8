package main

import (
	"io"
	"log"
	"net/http"
)

func forward(reply http.ResponseWriter, request *http.Request) {
	answer, err := http.Get("http://127.0.0.1:9000/")
	if err != nil {
		log.Fatal(err)
	}
	defer answer.Body.Close()
	io.Copy(reply, answer.Body)
}

func main() {
	http.HandleFunc("/orders", forward)
	http.HandleFunc("/health", func(reply http.ResponseWriter, _ *http.Request) { io.WriteString(reply, "done\n") })
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
