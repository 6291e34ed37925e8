"""Headless Chromium."""

import os

from support import need


def start():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    for flag in (
        "headless disable-gpu disable-quic no-first-run disable-background-networking "
        "disable-component-update disable-sync window-size=1300,1800"
    ).split():
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(need("chromedriver")), options=options)
