"""insert.py HOLD PAUSE: inserts a row, and commits HOLD seconds later."""

import sqlite3
import sys
import time

hold, pause = map(float, sys.argv[1:])
database = sqlite3.connect("/tmp/shop.db", timeout=60, isolation_level="IMMEDIATE")
while True:
    start = time.monotonic()
    database.execute("INSERT INTO orders VALUES (1)")
    print(1000 * (time.monotonic() - start), flush=True)
    time.sleep(hold)
    database.commit()
    time.sleep(pause)
