"""Drives the HTML viewer."""

import json
import pathlib
import re

from support import run

WAIT_UNTIL_SHOWN = """
const done = arguments[0];
(function check() {
  if (document.body.dataset.shown === location.hash) done();
  else setTimeout(check, 5);
})();
"""
EVALUATE = """
const script = document.createElement("script");
script.text = `document.currentScript.dataset.value = JSON.stringify(${arguments[0]})`;
document.head.append(script);
script.remove();
return script.dataset.value;
"""
READ_ROWS = """
return Array.from(document.querySelectorAll(arguments[0] + " tbody tr"),
                  (row) => Array.from(row.cells, (cell) => cell.dataset.value));
"""


class Page:
    def __init__(self, driver, *command):
        from selenium.webdriver import ActionChains

        run(*command, "-o", "page.html")
        self.driver, self.actions = driver, lambda: ActionChains(driver, duration=0)
        driver.get(pathlib.Path("page.html").resolve().as_uri())
        self.settle()

    def settle(self):
        self.driver.execute_async_script(WAIT_UNTIL_SHOWN)

    def evaluate(self, expression):
        """In the page's own scope, which Firefox's driver does not share."""
        return json.loads(self.driver.execute_script(EVALUATE, expression))

    def element(self, selector):
        return self.driver.find_element("css selector", selector)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def text(self, selector):
        return self.element(selector).text

    def click(self, selector):
        self.element(selector).click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.actions().send_keys(key).perform()
            self.settle()

    def boxes(self, label=None):
        boxes = self.evaluate("flame.visible()")
        return [box for box in boxes if label in (None, box["label"])]

    def widest(self, label):
        """Of those nearest the root."""
        return max(self.boxes(label), key=lambda box: (-box["depth"], box["width"]))

    def is_on_screen(self, box):
        top, bottom = self.driver.execute_script(
            "const { top, bottom } = document.getElementById('flame').getBoundingClientRect();"
            "return [top, Math.min(bottom, innerHeight)];"
        )
        return max(top, 0) <= top + box["y"] <= bottom - 10

    def pixel(self, selector, x, y):
        """From a copy, since Chromium warns of a canvas that is read often."""
        script = f"""const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(arguments[0], {-x}, {-y});
            return [...copy.getImageData(0, 0, 1, 1).data];"""
        return self.driver.execute_script(script, self.element(selector))

    def total(self):
        return self.widest("all")["value"]

    def pointer(self, selector, x, y):
        """Actions that start by moving to a place in an element."""
        left, top = self.driver.execute_script(
            "if (arguments[0].getBoundingClientRect().top + arguments[1] > innerHeight)"
            "  arguments[0].scrollIntoView();"
            "const box = arguments[0].getBoundingClientRect(); return [box.left, box.top];",
            self.element(selector),
            y,
        )
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(int(left + x), int(top + y))
        return actions

    def point_at(self, label):
        box = self.widest(label)
        return self.pointer("#flame", box["x"] + box["width"] / 2, box["y"] + 8)

    def zoom(self, label):
        self.point_at(label).click().perform()
        self.settle()

    def drag(self, start, end):
        """Gives the options that choose the same range on the command line."""
        self.pointer("#strip", start, 30).click_and_hold().move_by_offset(
            end - start, 0
        ).release().perform()
        self.settle()
        found = re.match(r"From (\S+) s to (\S+) s, in steps of", self.text("#range-text"))
        return "--from", found[1], "--to", found[2]

    def rows(self, selector):
        return self.driver.execute_script(READ_ROWS, selector)

    def click_row(self, selector, name):
        position = [row[0] for row in self.rows(selector)].index(name) + 1
        self.click(f"{selector} tbody tr:nth-child({position}) button")
