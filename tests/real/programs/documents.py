"""Threads that take turns at the interpreter's lock, inside callbacks from C."""

import json
import re
import threading
import time


def work():
    end = time.monotonic() + 5
    while time.monotonic() < end:
        rows = json.loads(json.dumps([{"id": str(number)} for number in range(3000)]))
        rows.sort(key=lambda row: re.sub(r"\d", lambda digit: digit.group() * 2, row["id"]))
        time.sleep(0.005)


for _ in range(3):
    threading.Thread(target=work).start()
