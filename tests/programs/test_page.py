"""Opens the page of `evoc inspect --html` in headless Chromium, and uses it as a reader would."""

import itertools
import json
import os
import re
import select
import shutil
import subprocess

import pytest
from support import GA, ROOT, evoc

BOX = "e.getBoundingClientRect().toJSON()"
LOOP = """
objective sphere(x: [d]) = sum(x * x)
state X = uniform([256, 16], -5, 5)
generation {
  var tries = 0
  while min(sphere(X)) > 1 and tries < 10 {
    X = X + 0.1 * normal(X.shape)
    X = X[topk(sphere(X), 256)]
    tries = tries + 1
  }
}
track best = min(sphere(X))
"""


class Browser:
    """One tab, driven by the DevTools protocol through a pipe."""

    def __init__(self, profile):
        chromium = shutil.which("chromium")
        assert chromium, "these tests need Debian's chromium package"
        options = [
            "--headless",
            "--remote-debugging-pipe",
            # The sandbox refuses to start as root.
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={profile}",
        ]
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", chromium, *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread = b""
        self.events = []
        self.numbers = itertools.count(1)
        self.session = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        """Chromium ends when its pipe does."""
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "Chromium does not answer"
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        command = {"id": next(self.numbers), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != command["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def heard(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def resize(self, width, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def open(self, path, width=1440):
        """Returns the page's data."""
        self.resize(width)
        self.events.clear()
        self.url = path.as_uri()
        self.call("Page.navigate", url=self.url)
        while not self.heard("Page.loadEventFired"):
            self.receive()
        return json.loads(self.texts("#data")[0])

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression):
        """The value of a JavaScript expression in `e`, for each element that matches."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.map((e) => ({expression}))")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def numbers_of(self, selector):
        return self.each(selector, "Number(e.dataset.number)")

    def boxes(self, selector, attribute):
        """Each element's place, by a data attribute that it or an ancestor has."""
        key = f"e.closest('[data-{attribute}]').dataset.{attribute}"
        return dict(self.each(selector, f"[{key}, {BOX}]"))

    def click(self, selector):
        """With the mouse, so that whatever covers the element gets the click."""
        scroll = "e.scrollIntoView({block: 'center'})"
        (box,) = self.each(selector, f"{scroll}, {BOX}")
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    """Every test also requires a silent console, and no request but that for the page."""
    yield chromium
    chromium.evaluate("0")
    noise = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
    assert chromium.heard(*noise, "Page.javascriptDialogOpening") == []
    requests = chromium.heard("Network.requestWillBeSent")
    assert [request["request"]["url"] for request in requests] == [chromium.url]


@pytest.fixture(scope="module")
def page_of(tmp_path_factory):
    """Writes the page of an example, or of a program's text, once for all tests."""
    pages = {}

    def write(program, *options):
        if (program, options) not in pages:
            folder = tmp_path_factory.mktemp("page")
            source = ROOT / "examples" / program
            if not program.endswith(".evo"):
                source = folder / "program.evo"
                source.write_text(program)
            evoc("inspect", source, *options, "--html", folder / "page.html")
            pages[program, options] = folder / "page.html"
        return pages[program, options]

    return write


CPU = ("--target", "cpu")
PROGRAMS = [
    pytest.param(("ga.evo",), id="ga"),
    pytest.param(("ga.evo", *CPU, "-O0"), id="ga-O0"),
    pytest.param(("pso.evo", *CPU), id="pso"),
    pytest.param(("openes.evo", *CPU), id="openes"),
    pytest.param((LOOP, *CPU), id="loop"),
]


def holds(outer, inner):
    return all(outer[side] <= inner[side] for side in ("left", "top")) and all(
        outer[side] >= inner[side] for side in ("right", "bottom")
    )


def overlap(a, b):
    return max(a["left"], b["left"]) < min(a["right"], b["right"]) and (
        max(a["top"], b["top"]) < min(a["bottom"], b["bottom"])
    )


def has_point(box, point, margin):
    return (
        box["left"] - margin < point["x"] < box["right"] + margin
        and box["top"] - margin < point["y"] < box["bottom"] + margin
    )


def assert_kernels_are_drawn_round_their_ops(browser, data):
    outlines = browser.boxes("#graph .kernel", "kernel")
    nodes = browser.boxes("#graph [data-node]", "node")
    assert list(outlines) == [kernel["name"] for kernel in data["kernels"]]
    assert len(nodes) == len(data["flow"]["nodes"])
    for index, node in enumerate(data["flow"]["nodes"]):
        box = nodes[str(index)]
        touched = [name for name, outline in outlines.items() if overlap(outline, box)]
        assert touched == ([node["kernel"]] if node["kernel"] else [])
        assert not node["kernel"] or holds(outlines[node["kernel"]], box)
    captions = browser.each("#graph .caption", BOX)
    for boxes in (outlines.values(), [*nodes.values(), *captions]):
        assert not any(overlap(a, b) for a, b in itertools.combinations(boxes, 2))


def assert_edges_join_their_ends_and_cross_nothing_else(browser, data):
    outlines = browser.boxes("#graph .kernel", "kernel")
    nodes = browser.boxes("#graph [data-node]", "node")
    paths = browser.each(
        "#graph .shaft",
        "Array.from({length: 41}, (_, i) => DOMPoint.fromPoint("
        "e.getPointAtLength(e.getTotalLength() * i / 40)"
        ").matrixTransform(e.getScreenCTM()).toJSON())",
    )
    for edge, points in zip(data["flow"]["edges"], paths, strict=True):
        assert has_point(nodes[str(edge["from"])], points[0], margin=2)
        assert has_point(nodes[str(edge["to"])], points[-1], margin=8)
        own = {data["flow"]["nodes"][edge[end]]["kernel"] for end in ("from", "to")}
        obstacles = [*nodes.values(), *(box for name, box in outlines.items() if name not in own)]
        assert not any(has_point(box, point, margin=-1) for box in obstacles for point in points)


def assert_each_buffer_has_a_bar_over_its_kernels(browser, data):
    names = [kernel["name"] for kernel in data["initial_kernels"] + data["kernels"]]
    columns = browser.boxes("#buffer-table th [data-kernel]", "kernel")
    assert list(columns) == names
    bars = browser.boxes("#buffer-table .bar", "buffer")
    assert len(bars) == len(data["buffers"])
    for index, buffer in enumerate(data["buffers"]):
        bar = bars[str(index)]
        spanned = [
            name
            for name, column in columns.items()
            if bar["left"] < column["x"] + column["width"] / 2 < bar["right"]
        ]
        first, last = buffer["first_kernel"] or names[0], buffer["last_kernel"] or names[-1]
        assert spanned == names[names.index(first) : names.index(last) + 1]


@pytest.mark.parametrize("program", PROGRAMS)
def test_geometry(browser, page_of, program):
    data = browser.open(page_of(*program))
    assert_kernels_are_drawn_round_their_ops(browser, data)
    assert_edges_join_their_ends_and_cross_nothing_else(browser, data)
    assert_each_buffer_has_a_bar_over_its_kernels(browser, data)


def line_of(text):
    lines = GA.read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return number


def is_in_sight(browser, pane, row):
    (frame,) = browser.each(pane, BOX)
    return holds(frame, browser.each(f"{pane} {row}", BOX)[0])


@pytest.mark.parametrize(
    ("form", "comparison"),
    [("ir", " lt "), ("asm", "vcmp"), pytest.param("ptx", "setp", marks=pytest.mark.cuda)],
)
def test_source_and_code_mark_each_other(browser, page_of, form, comparison):
    listing = browser.open(page_of("ga.evo"))["kernels"][0]["listings"][form]
    browser.click(f"[data-form={form}]")
    assert browser.texts("#listing .line") == [text for text, _ in listing]

    line = line_of("crossover mix")
    browser.click(f"#source [data-number='{line}']")
    rows = [row for row, (_, lines) in enumerate(listing, 1) if line in lines]
    assert browser.numbers_of("#listing .marked") == rows
    assert is_in_sight(browser, "#listing", ".marked")
    assert browser.texts("#graph .marked .text") == ["mix"]
    assert browser.texts("#matches") == [f"{len(rows)} of {len(listing)} lines"]

    browser.click("#previous-match")
    last_stretch = max(row for row in rows if row - 1 not in rows)
    assert is_in_sight(browser, "#listing", f"[data-number='{last_stretch}']")

    browser.click("#source [data-number='1']")
    assert browser.texts("#listing .marked") == []
    row = next(row for row in rows if comparison in listing[row - 1][0])
    browser.click(f"#listing [data-number='{row}']")
    assert browser.numbers_of("#source .marked") == [line, line_of("let children")]


def test_a_line_leads_to_its_kernel(browser, page_of):
    data = browser.open(page_of("ga.evo"))
    for text, kernel in [
        ("let keep", data["kernels"][1]),
        ("state X", data["initial_kernels"][0]),
        ("X = concat", data["kernels"][2]),
    ]:
        browser.click(f"#source [data-number='{line_of(text)}']")
        assert browser.each("#kernel-choice", "e.value") == [kernel["name"]]
        assert browser.numbers_of("#source .fused") == kernel["source_lines"]
        assert set(browser.each(".current", "e.dataset.kernel")) == {kernel["name"]}
    browser.press("ArrowDown")
    assert browser.numbers_of("#source .marked") == [line_of("X = concat") + 1]


def test_an_op_leads_to_its_source_and_code(browser, page_of):
    browser.open(page_of("ga.evo"))
    browser.click("#graph .kernel[data-kernel^=gen2] .name")
    assert browser.texts("#listing .line")[0].startswith('kernel.rows "gen2')
    browser.click("#graph .op[data-kind=mutation]")
    lines = [line_of("mutation gaussian"), line_of("let children")]
    assert browser.numbers_of("#source .marked") == lines
    marked = "\n".join(browser.texts("#listing .marked"))
    assert "normal" in marked
    assert "uniform" not in marked


def test_the_page_tells_what_the_text_does(browser, page_of):
    browser.open(page_of("ga.evo"))
    rows = dict(browser.each("#kernel-table [data-kernel]", "[e.dataset.kernel, e.textContent]"))
    _, *kernels, buffers, totals = evoc("inspect", GA).stdout.split("\n\n")[: len(rows) + 3]
    for report in kernels:
        name, extent = report.splitlines()[0].split(": ")
        lines = ", ".join(re.findall(r"^ +(\d+) \|", report, re.MULTILINE))
        facts = re.findall(r"^  [a-z]\w+ +(.*)", report, re.MULTILINE)
        for fact in [extent, lines, *re.split(r", |: ", ", ".join(facts))]:
            assert fact in rows[name]

    shown = dict(browser.each("#buffer-table tbody tr", "[e.dataset.buffer, e.textContent]"))
    for index, row in enumerate(buffers.splitlines()[1:]):
        for cell in re.split(r"  +", row.replace("2 x ", ""))[:4]:
            assert cell in shown[str(index)]

    fused, unfused = (re.split(r"  +", row)[1:] for row in totals.splitlines()[1:])
    assert browser.texts(".tile .figure") == fused
    for tile, figure in zip(browser.texts(".tile"), unfused, strict=True):
        assert f"{figure} at -O0" in tile


@pytest.mark.parametrize(
    ("target", "forms"),
    [("cpu", ["IR", "Assembly"]), pytest.param("cuda", ["IR", "PTX"], marks=pytest.mark.cuda)],
)
def test_a_target_leaves_the_other_out(browser, page_of, target, forms):
    browser.open(page_of("pso.evo", "--target", target))
    assert browser.texts("#forms button") == forms
    assert re.findall("CPU|CUDA", browser.texts("#kernel-table thead")[0]) == [target.upper()]


@pytest.mark.parametrize("width", [380, 900])
def test_a_narrow_window_does_not_scroll_sideways(browser, page_of, width):
    browser.open(page_of("ga.evo"), width)
    assert browser.each("html", "e.scrollWidth <= e.clientWidth") == [True]


def test_a_program_without_a_generation(browser, page_of):
    browser.open(page_of("state X = uniform([4], 0, 1)", *CPU))
    assert browser.texts("#graph-frame") == ["A generation computes nothing."]
    assert browser.texts("#listing .line")[0].startswith('kernel.rows "init0')


def test_a_note_on_lanes_leads_to_its_line(browser, tmp_path):
    source = tmp_path / "a.evo"
    source.write_text("state x = normal([512])\ngeneration {\nx = sin(x[randint([512], 512)])\n}")
    evoc("inspect", source, *CPU, "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert browser.texts("#kernel-table [data-note='gather']") == [
        "line 3: x is read lane by lane, since the index depends on the data"
    ]
    assert browser.texts("#kernel-table [data-note] > *") == ["line 3"]


def test_names_and_source_stay_text(browser, tmp_path):
    markup = "</script><img src=x onerror=alert(1)><!--<script> /*DATA*/ /*SCRIPT*/ &lt; \"'"
    lines = [
        f"# {markup}",
        "state __proto__ = uniform([8], 0, 1)",
        "mutation größe(x: [n]) = x + normal([n])",
        "generation {",
        "  let img = größe(__proto__)",
        f"  __proto__ = where(__proto__<img and img>0, img, 0)  # {markup}",
        "}",
    ]
    source = tmp_path / f"{markup}.evo"
    source.parent.mkdir(parents=True)
    source.write_text("\n".join(lines))
    evoc("inspect", source, *CPU, "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    browser.click("#source [data-number='6']")
    assert browser.texts("h1") == [str(source)]
    assert browser.texts("#source .line") == lines
    assert {"__proto__", "größe", lines[5].split("#")[0].strip()} <= set(browser.texts(".text"))
    assert browser.each("img, script", "e.localName") == ["script", "script"]


def test_the_policy_forbids_markup_from_strings(chromium, page_of):
    chromium.open(page_of("ga.evo"))
    attempt = "try { document.body.innerHTML = '<b>' } catch (error) { error.name }"
    assert chromium.evaluate(attempt) == "TypeError"
    (policy,) = chromium.each("meta[http-equiv=Content-Security-Policy]", "e.content")
    assert policy.startswith("default-src 'none';")
