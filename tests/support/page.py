"""Uses a report in Chromium, as a reader would."""
import itertools
import json
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from .product import run

USUAL_WIDTH = 1280  # as driver.cjs opens the page

# A function's name can be shortened, and is whole in the title of its link.
VALUE_OF = """(e) => ('value' in e.dataset ? Number(e.dataset.value)
    : e.querySelector(':scope > a.function:only-child')?.title || e.textContent || null)"""


def answer(command, *arguments):
    return json.loads(run(command, "--format", "json", *arguments).out)


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.numbers = itertools.count()
        self.width = USUAL_WIDTH

    def do(self, method, *arguments):
        """Fails on any error in the page, and on any request."""
        print(json.dumps([method, *arguments]), file=self.driver.stdin, flush=True)
        reply = json.loads(self.driver.stdout.readline())
        assert not reply["errors"], reply["errors"]
        return reply.get("result")

    def evaluate(self, expression):
        return self.do("evaluate", expression)

    def open(self, *arguments, at=None, **more):
        """Makes a report, and opens it in the state `at`."""
        file = Path(f"report{next(self.numbers)}.html").resolve()
        run("report", "-o", file, *arguments, **more)
        self.resize(USUAL_WIDTH)
        self.do("goto", f"{file.as_uri()}#{urlencode(at or {})}")

    def go(self, **state):
        self.evaluate(f"location.hash = {json.dumps(urlencode(state))}")
        self.do("waitForTimeout", 0)

    def state(self):
        return dict(parse_qsl(self.evaluate("location.hash")[1:]))

    def click(self, selector, *position):
        self.do("click", selector, {"position": dict(zip("xy", position))} if position else {})

    def click_slowly(self, selector, *position):
        """Holds the button down for as long as a person does."""
        place = {"position": dict(zip("xy", position))} if position else {}
        self.do("click", selector, {"delay": 90, **place})

    def resize(self, width):
        if width != self.width:
            self.width = width
            self.do("setViewportSize", {"width": width, "height": 800})
            self.evaluate("new Promise((done) => requestAnimationFrame(() => done()))")

    def reopen(self, width=USUAL_WIDTH):
        """Opens the page's URL afresh, as someone who is sent the link does."""
        self.resize(width)
        self.do("reload")

    def focused(self):
        return self.evaluate("document.activeElement.id || document.activeElement.localName")

    def box(self, selector):
        box, = self.each(selector, "(e) => e.getBoundingClientRect().toJSON()")
        return box

    def press(self, *keys):
        for key in keys:
            self.do("keyboard.press", key)

    def each(self, selector, function):
        return self.evaluate(
            f"Array.from(document.querySelectorAll({json.dumps(selector)}), {function})")

    def texts(self, selector):
        return self.each(selector, "(e) => e.textContent")

    def caveats(self):
        return " ".join(self.texts(".caveat"))

    def values(self, selector):
        """The exact numbers behind what elements show, or else their texts."""
        return self.each(selector, VALUE_OF)

    def rows(self, selector, *columns):
        """A table's rows, each as a tuple of these columns or of all."""
        names = self.texts(f"{selector} thead th a")
        rows = self.each(f"{selector} tbody tr", f"(row) => Array.from(row.cells, {VALUE_OF})")
        return [tuple(row[names.index(name)] for name in columns) or tuple(row) for row in rows]

    def point(self, selector, across, down):
        """Moves the mouse to a place in an element, given as parts of its size."""
        box = self.box(selector)
        self.do("mouse.move", box["x"] + across * box["width"], box["y"] + down * box["height"])

    def drag(self, selector, start, end):
        self.point(selector, *start)
        self.do("mouse.down")
        self.point(selector, *end)
        self.do("mouse.up")

    def tip(self):
        return self.texts("#tip:not([hidden]) > *")

    def walk(self, selector, *keys):
        """Gives a picture the focus, presses keys, and returns the tooltip."""
        self.do("focus", selector)
        self.press(*keys)
        return self.tip()
