import socket
import time

while True:
    start = time.monotonic()
    socket.getaddrinfo("shop.test.", 80, socket.AF_INET)
    print(1000 * (time.monotonic() - start), flush=True)
    time.sleep(0.03)
