"""Answers each query with one address, after a delay."""

import socket
import threading
import time

ADDRESS = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4\x7f\0\0\1"


def answer(query, client):
    time.sleep(0.4)
    server.sendto(query[:2] + b"\x81\x80\0\1\0\1\0\0\0\0" + query[12:] + ADDRESS, client)


server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind(("127.0.0.53", 53))
print(0, flush=True)
while True:
    threading.Thread(target=answer, args=server.recvfrom(512)).start()
