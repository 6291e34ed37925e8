"""Headless Chromium; or Firefox, if $GECKODRIVER names its driver."""

import os

from support import need

GECKODRIVER = os.environ.get("GECKODRIVER")


def start_firefox():
    from selenium import webdriver
    from selenium.webdriver.firefox.service import Service

    options = webdriver.FirefoxOptions()
    options.binary_location = need("firefox-esr")
    for flag in "--headless", "--width=1300", "--height=1800":
        options.add_argument(flag)
    service = Service(GECKODRIVER, log_path=os.devnull)
    return webdriver.Firefox(service=service, options=options)


def errors(driver):
    """Those since the last call. Firefox's driver has no log."""
    return [] if GECKODRIVER else driver.get_log("browser")


def start():
    if GECKODRIVER:
        return start_firefox()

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
