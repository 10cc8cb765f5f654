"""evoc plot: what the SVG shows is read back through its own ticks, and compared with NumPy."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from support import evoc

SVG = "{http://www.w3.org/2000/svg}"
NAN, INF = float("nan"), float("inf")
MINUS, TIMES = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spelled(value):
    if np.ndim(value):
        return [spelled(part) for part in value]
    return float(value) if np.isfinite(value) else str(value)


def record(path, tracks, *, program="de", first=0, evaluations=None, ended=True, **settings):
    """`tracks` has the values of every generation under each name, or is those of `best`."""
    tracks = tracks if isinstance(tracks, dict) else {"best": tracks}
    count = len(next(iter(tracks.values())))
    types = {name: {"element": "f64", "shape": np.shape(v[0])} for name, v in tracks.items()}
    header = {
        "format": "evoc-recording",
        "version": 1,
        "numerics_version": 1,
        "source_path": f"programs/{program}.evo",
        "source_hash": program,
        "imports": {},
        "code_hash": program,
        "seed": 0,
        "precision": "f64",
        "defines": {},
        "params": {},
        "set": [],
        "inputs": {},
        "states": {},
        "tracks": types,
    }
    lines = [header | settings] + [
        {
            "generation": first + i,
            "evaluations": 10 * (first + i + 1) if evaluations is None else int(evaluations[i]),
            "tracks": {name: spelled(values[i]) for name, values in tracks.items()},
            "hashes": {},
        }
        for i in range(count)
    ]
    lines += [{"end": True, "records": count, "stopped_by": "generations"}] * ended
    with open(path, "w") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
    return path


def seeds(runs, **keywords):
    return [record(f"{i}.jsonl", run, seed=i, **keywords) for i, run in enumerate(runs)]


def pieces(path):
    return [
        np.array([point.split(",") for point in piece.rstrip("Z").split("L")], float)
        for piece in path.get("d").split("M")[1:]
    ]


def number(label):
    text = label.text.replace(MINUS, "-").replace("≤ ", "")
    if len(label) == 0:
        return float(text)
    mantissa = text.removesuffix("10").removesuffix(TIMES) or "1"
    return float(f"{mantissa}e{label[0].text.replace(MINUS, '-')}")


class Figure:
    def __init__(self, *arguments, **keywords):
        self.warnings = evoc("plot", *arguments, "-o", "out.svg", **keywords).stderr
        with open("out.svg", "rb") as file:
            self.bytes = file.read()
        self.root = ElementTree.fromstring(self.bytes)
        self.size = np.array([self.root.get("width"), self.root.get("height")], float)
        self.data = self.find("data")[0]
        self.curves = [pieces(path) for path in self.find("curve", self.data)]
        self.bands = [pieces(path) for path in self.find("band", self.data)]
        self.legend = [" ".join(self.texts(entry)) for entry in self.find("entry")]
        self.titles = self.texts(self.find("axis-titles")[0])
        drawn = [piece for path in self.root.findall(".//*[@class][@d]") for piece in pieces(path)]
        points = np.concatenate([*drawn, self.markers()])
        assert np.all((points >= 0) & (points <= self.size))

    def find(self, name, within=None):
        return (self.root if within is None else within).findall(f".//*[@class='{name}']")

    def texts(self, element):
        return ["".join(text.itertext()) for text in element.iter(SVG + "text")]

    def markers(self):
        uses = self.data.iter(SVG + "use")
        return np.array([[use.get("x"), use.get("y")] for use in uses], float).reshape(-1, 2)

    def labels(self, axis):
        return self.find(f"{axis}-axis")[0].findall(SVG + "text")

    def is_log(self, axis="y"):
        return self.labels(axis)[0].text == "10" and len(self.labels(axis)[0]) == 1

    def pixels(self, axis, values):
        """Where the labelled grid lines say that the values lie."""
        grid = pieces(self.find("grid", self.find(f"{axis}-axis")[0])[0])
        places = np.array([line[0, "xy".index(axis)] for line in grid])
        ticks = np.array([number(label) for label in self.labels(axis)], np.longdouble)
        values = np.asarray(values, np.longdouble)
        if self.is_log(axis):
            with np.errstate(divide="ignore", invalid="ignore"):
                found = extend(np.log10(values), np.log10(ticks[ticks > 0]), places[ticks > 0])
            return np.where(values > 0, found, places[-1])
        return extend(values, ticks, places)

    def assert_at(self, points, x, y):
        expected = np.column_stack([self.pixels("x", x), self.pixels("y", y)])
        np.testing.assert_allclose(points, expected, atol=0.05, rtol=0)

    def assert_quartiles(self, x, runs):
        lower, median, upper = np.quantile(runs, [0.25, 0.5, 0.75], axis=0)
        [[curve]], [[band]] = self.curves, self.bands
        self.assert_at(curve, x, median)
        self.assert_at(band, [*x, *x[::-1]], [*lower, *upper[::-1]])


def extend(values, ticks, places):
    def line(at):
        return places[0] + (at - ticks[0]) / (ticks[-1] - ticks[0]) * (places[-1] - places[0])

    np.testing.assert_allclose(line(ticks).astype(float), places, atol=0.05)
    return line(values).astype(float)


def pareto(rows):
    rows = np.unique(rows[np.isfinite(rows).all(axis=1)], axis=0)
    return rows[(rows[:, None] >= rows[None]).all(axis=2).sum(axis=1) == 1]


def test_real_runs_and_their_traces(tmp_path):
    (tmp_path / "walk.evo").write_text(
        "state x = uniform([4], 1, 2)\n"
        "generation { x = x * uniform([4], 0.1, 0.9) }\n"
        "track spread = max(x) - min(x)\n"
        "track best = min(x)\n"
    )
    for seed in range(3):
        outputs = "--record", f"{seed}.jsonl", "--trace", f"{seed}.csv"
        evoc("run", "walk.evo", "--target", "reference", "-g", 20, "--seed", seed, *outputs)
    runs = [np.genfromtxt(f"{seed}.csv", delimiter=",", names=True)["best"] for seed in range(3)]
    figure = Figure("0.jsonl", "1.jsonl", "2.jsonl")
    figure.assert_quartiles(range(21), runs)
    assert figure.is_log()
    assert (figure.legend, figure.titles) == (["walk (3 runs)"], ["Generation", "best"])
    assert "interquartile" in figure.texts(figure.find("note")[0])[0]
    assert figure.warnings == ""
    assert Figure("2.jsonl", "0.jsonl", "1.jsonl").bytes == figure.bytes

    traces = Figure("0.csv", "1.csv")
    for [curve], run in zip(traces.curves, runs[:2], strict=True):
        traces.assert_at(curve, range(21), run)


def test_a_run_that_ended_keeps_its_last_value():
    runs = np.random.default_rng(0).normal(size=(6, 30))
    figure = Figure(*seeds([*runs[:4], runs[4, :10], runs[5, :29]]))
    runs[4, 10:], runs[5, 29] = runs[4, 9], runs[5, 28]
    figure.assert_quartiles(range(30), runs)
    assert figure.legend == ["de (6 runs, 2 ended early)"]


def test_runs_meet_at_equal_evaluations():
    random = np.random.default_rng(1)
    runs, counts = random.normal(size=(4, 15)), 1 + random.integers(0, 9, (4, 15)).cumsum(axis=1)
    files = [record(f"{i}.jsonl", runs[i], seed=i, evaluations=counts[i]) for i in range(4)]
    x = np.unique(counts[counts >= counts[:, 0].max()])
    held = [runs[i, np.searchsorted(counts[i], x, side="right") - 1] for i in range(4)]
    Figure(*files, "--x", "evaluations").assert_quartiles(x, held)


def test_series_are_named_by_what_differs():
    files = [
        record("a.jsonl", [3, 2], params={"w": 0.5, "rate": 0.9}),
        record("b.jsonl", [3, 1], params={"w": 0.7, "rate": 0.9}, defines={"N": "8"}),
        record("c.jsonl", [4, 2], params={"w": 0.5, "rate": 0.9}, seed=1),
        record("d.jsonl", [5, 2], params={"sigma": 1}, program="es"),
        record("e.jsonl", [6, 2], params={"sigma": 1}, program="es", code_hash="edited"),
    ]
    figure = Figure(*files)
    rest = ["es, as in d.jsonl", "es, as in e.jsonl"]
    assert figure.legend == ["de, w=0.5 (2 runs)", "de, N=8, w=0.7", *rest]
    for attribute in "stroke", "stroke-dasharray":
        assert len({path.get(attribute) for path in figure.find("curve", figure.data)}) == 4
    labelled = Figure("--label", "[a, b]", *files, "--label", "B")
    assert labelled.legend == ["[a, b] (2 runs)", "B", *rest]


def test_one_seed_counts_once():
    start, resumed = record("a.jsonl", [9, 8, 7]), record("b.jsonl", [7, 5, 4], first=2)
    figure = Figure(resumed, start, start)
    figure.assert_at(figure.curves[0][0], range(5), [9, 8, 7, 5, 4])
    assert (figure.legend, figure.bands) == (["de"], [])
    assert figure.warnings.count("count as one run") == 2


def test_tracks():
    es = {"s.sigma": [1, 2], "s.best_fitness": [5, 3], "m": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}
    files = record("a.jsonl", es, program="es"), record("b.jsonl", {"mean": [9, 8], "best": [4, 2]})
    assert Figure(*files).legend == ["es: s.best_fitness", "de: best"]
    figure = Figure(*files, "--track", "sigma", "--track", "m[1][0]", "--track", "mean")
    assert figure.legend == ["es: s.sigma", "es: m[1][0]", "de: mean"]
    for [curve], values in zip(figure.curves, [[1, 2], [3, 7], [9, 8]], strict=True):
        figure.assert_at(curve, [0, 1], values)


@pytest.mark.parametrize(
    ("values", "scale", "is_log"),
    [
        ([100, 10, 1], "auto", True),
        ([100, 10, 2], "auto", False),
        ([1000, 1, -1], "auto", False),
        ([1000, 1, 0.001], "linear", False),
        ([5, 4, 3], "log", True),
        ([1e300, 1, 1e-300], "auto", True),
        ([1.7e308, 0, -1.7e308], "auto", False),
        ([3e-300, 2e-300, 1e-300], "auto", False),
        ([1000.0003, 1000.0002, 1000.0001], "auto", False),
        ([7, 7, 7], "auto", False),
        ([0, 0, 0], "auto", False),
        ([10, 10, 10], "log", True),
    ],
)
def test_scales(values, scale, is_log):
    figure = Figure(record("a.jsonl", values), "--scale", scale)
    assert figure.is_log() == is_log
    assert 2 <= len(figure.labels("y")) <= 11
    figure.assert_at(figure.curves[0][0], range(3), values)


@pytest.mark.parametrize(("last", "scale", "label"), [(0, "auto", "0"), (-1e-9, "log", "≤ 0")])
def test_zero_lies_below_a_break(last, scale, label):
    values = [100, 1, 1e-3, last]
    figure = Figure(record("a.jsonl", values), "--scale", scale)
    [[curve]] = figure.curves
    figure.assert_at(curve, range(4), values)
    assert figure.labels("y")[-1].text == label
    assert curve[2, 1] < pieces(figure.find("gap")[0])[0][0, 1] < curve[3, 1]
    assert ("-1e-09" in figure.warnings) == (last < 0)


def test_gaps_and_single_points():
    figure = Figure(record("a.jsonl", [INF, 5, 4, NAN, 3, -INF, 2, 1]))
    [[early, late]] = figure.curves
    figure.assert_at(early, [1, 2], [5, 4])
    figure.assert_at(late, [6, 7], [2, 1])
    figure.assert_at(figure.markers(), [4], [3])
    alone = Figure(record("b.jsonl", [2.5]))
    alone.assert_at(alone.markers(), [0], [2.5])


def test_nan_ranks_last_among_seeds():
    figure = Figure(*seeds([[1, 1, 1, 1], [2, 2, 2, NAN], [3, 3, NAN, NAN]]))
    figure.assert_at(figure.curves[0][0], range(3), [2, 2, 2])
    figure.assert_at(figure.bands[0][0], [0, 1, 1, 0], [1.5, 1.5, 2.5, 2.5])


def test_thinning_keeps_extremes_and_gaps():
    values = np.random.default_rng(2).uniform(4, 5, 20001)
    values[[7777, 12345, 15003]] = 9, 1, NAN
    figure = Figure(record("a.jsonl", values))
    assert len(figure.curves[0]) == 2
    curve = np.concatenate(figure.curves[0])
    kept = [0, 7777, 12345, 20000]
    figure.assert_at(curve[[0, curve[:, 1].argmin(), curve[:, 1].argmax(), -1]], kept, values[kept])
    assert len(figure.bytes) < 40_000


def test_unfinished_recording_through_a_pipe():
    with open(record("a.jsonl", [3, 2, 1], ended=False)) as file:
        figure = Figure("/dev/stdin", input=file.read()[:-9])
    figure.assert_at(figure.curves[0][0], [0, 1], [3, 2])
    assert "warning: '/dev/stdin' is cut short" in figure.warnings


def test_any_text_stays_text():
    broken = b"a\x01\xff\xed\xa0\x80\xef\xbf\xbe\xc0\x80z\xe2\x82".decode(errors="surrogateescape")
    title = "<script>&\"λ'進化]]>"
    options = "--title", title, "--x-label", broken, "--y-label", "", "--size", "300x400"
    figure = Figure(record("a.jsonl", [2, 1], program="W" * 100), *options)
    assert figure.texts(figure.find("title")[0]) == [title]
    assert re.fullmatch("a\ufffd+z\ufffd", *figure.titles)
    lines = figure.legend[0].split()
    assert "".join(lines) == "W" * 100
    assert max(map(len, lines)) * 0.944 * 12 < 300 - 40  # Helvetica's W.
    assert list(figure.size) == [300, 400]
    tags = {element.tag.removeprefix(SVG) for element in figure.root.iter()}
    assert tags <= {"svg", "title", "defs", "g", "path", "text", "tspan"}
    frame = pieces(figure.find("frame")[0])[0]
    assert pieces(figure.find("curve", figure.find("legend")[0])[0])[0][0, 1] > frame[:, 1].max()


@pytest.mark.parametrize("table", ["true.csv", "true.npy", "true.npz:f"])
def test_front_over_a_table(table):
    rows = np.random.default_rng(3).integers(0, 12, (2, 60, 2)).astype(float)
    rows[..., 1] += 30 - 2 * rows[..., 0]
    rows[1, :3] = [NAN, -5], [-INF, 0], [-1, INF]
    true = np.array([[0, 20], [5, 8], [10, 0.5]])
    np.savetxt("true.csv", true, delimiter=",", header="f1,f2")
    np.save("true.npy", true)
    np.savez("true.npz", f=true, other=[1])
    figure = Figure(record("a.jsonl", {"best": [1, 0], "F": rows}), table)
    figure.assert_at(figure.markers(), *np.concatenate([true, pareto(rows[1])]).T)
    assert figure.warnings == ""


def test_fronts_of_seeds_are_filtered_apart():
    runs = [{"F": [[[1, 100], [10, 1], [20, 20]]]}, {"F": [[[100, 1000]] * 3]}]
    figure = Figure(*seeds(runs), "--scale", "log")
    figure.assert_at(figure.markers(), [1, 10, 100], [100, 1, 1000])
    assert figure.is_log("x")
    assert figure.legend == ["de (2 runs)"]


@pytest.mark.parametrize("gap", ["\n", "  \n\n", "# the next run\n"])
def test_sets_of_a_table_are_filtered_apart(tmp_path, gap):
    (tmp_path / "runs.dat").write_text(f"\n1 4\n# 2 3\n3 1\n3 2\n{gap}5 9\n8 6\n{gap}")
    figure = Figure("runs.dat")
    figure.assert_at(figure.markers(), [1, 3, 5, 8], [4, 1, 9, 6])
    assert figure.legend == ["runs (2 sets)"]
    assert "4 of 5 are drawn" in figure.warnings
    assert len(Figure("runs.dat:to=5", "runs.dat:from=6").legend) == 2


def test_double_spacing_makes_no_sets(tmp_path):
    (tmp_path / "front.csv").write_bytes(b"1,4\r\r\n3,1\r\r\n5,9\r\r\n")
    figure = Figure("front.csv")
    assert (figure.legend, len(figure.markers())) == (["front"], 2)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("0,1\n1,4\n3,2\n", ":from=2"),
        ("a 1 4\nb 3 2\n", ":@2-"),
        ("f1,f2,x1\n1,4,7\n3,2,7\n", ""),
        ('\ufeff"x1";"f2";"f1"\r\n7;4;1\r\n7;2;3\r\n', ""),
        ("generation_cost,emissions\n1,4\n3,2\n", ""),
    ],
)
def test_forms_of_a_front(tmp_path, text, key):
    (tmp_path / "front.csv").write_bytes(text.encode())
    figure = Figure("front.csv" + key)
    figure.assert_at(figure.markers(), [1, 3], [4, 2])


@pytest.mark.parametrize(
    "contents",
    [
        b"Run report,\n,\ngeneration,best\n0,2.5\n1,1\n",
        b'"generation";"best"\r0;2,5\r1;1\r',
        b"best,generation\n2.5,0\n1,1\n",
        "generation\tbest\r\n0\t2.5\r\n1\t1\r\n".encode("utf-16"),
        b"generation,best\n0,2.5\n1,1\n2,1e",
    ],
)
def test_forms_of_a_trace(tmp_path, contents):
    (tmp_path / "trace.csv").write_bytes(contents)
    figure = Figure("trace.csv")
    figure.assert_at(figure.curves[0][0], [0, 1], [2.5, 1])
    assert figure.titles == ["Generation", "best"]
    assert ("cut short" in figure.warnings) == contents.endswith(b"e")


def test_a_large_front_is_thinned_evenly():
    x = np.linspace(0, 1, 20000)
    np.save("line.npy", np.column_stack([x, 1 - x]))
    figure = Figure("line.npy")
    assert len(figure.bytes) < 50_000
    drawn = np.sort([*figure.markers()[:, 0], *figure.pixels("x", [0, 1])])
    assert np.diff(drawn).max() < 2


@pytest.mark.parametrize("view", [(45, 25), (-60, 30), (200, -20)])
def test_three_objectives(view):
    rows = np.random.default_rng(4).integers(0, 15, (300, 3)).astype(float)
    rows[:, 2] += 40 - rows[:, 0] - rows[:, 1]
    np.save("rows.npy", rows)
    figure = Figure("rows.npy", "--view", "{},{}".format(*view), "--z-label", "Mass")
    front = pareto(rows)
    assert f"{len(front)} of 300" in figure.warnings
    assert figure.titles == ["Objective 1", "Objective 2", "Mass"]

    unit = ((front - front.min(axis=0)) / np.ptp(front, axis=0) - 0.5) / 1.08
    azimuth, elevation = np.radians(view)
    toward = np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
    right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    projection = np.column_stack([right, np.cross(right, toward)])
    edges = [pieces(edge)[0] for edge in figure.find("edge")]
    scale = np.linalg.norm(edges[2][1] - edges[2][0]) / np.cos(elevation)
    corners = np.concatenate([pieces(wall)[0] for wall in figure.find("wall")])
    expected = (corners.min(axis=0) + corners.max(axis=0)) / 2 + scale * unit @ projection
    distances = np.linalg.norm(figure.markers()[:, None] - expected[None], axis=2)
    drawn = distances.argmin(axis=1)
    assert sorted(drawn) == list(range(len(front)))
    assert distances.min(axis=1).max() < 0.05
    assert np.diff(unit[drawn] @ toward).min() > -1e-9

    for axis, name in enumerate("xyz"):
        start, end = edges[axis]
        np.testing.assert_allclose(end - start, scale * projection[axis], atol=0.05)
        feet = np.array([mark[0] for mark in pieces(figure.find("ticks")[axis])])
        fractions = np.linalg.norm(feet - start, axis=1) / np.linalg.norm(end - start)
        values = front[:, axis].min() + (fractions * 1.08 - 0.04) * np.ptp(front[:, axis])
        labels = [number(label) for label in figure.labels(name)]
        assert len(labels) >= 2
        assert set(labels) <= set(values.round(1))


@pytest.mark.parametrize("view", ["0,0", "90,90", "-90,-90", "3,2"])
def test_edges_seen_end_on_are_not_labelled(view):
    np.save("rows.npy", np.eye(3))
    figure = Figure("rows.npy", "--view", view)
    assert (len(figure.titles), len(figure.markers())) == (2, 3)


REFUSALS = {
    "missing.jsonl": "cannot read 'missing.jsonl'",
    "empty.jsonl": "is empty",
    "other.jsonl": "is not an evoc recording",
    "walk.evo": "is a program",
    "wide.csv": "2 or 3 columns: it has 4",
    "flat.npy": "a front is [n, 2] or [n, 3]",
    "nan.jsonl": "every value is NaN or infinite",
    "a.jsonl nan.jsonl": "seed 0, but other values",
    "a.jsonl late.jsonl": "generations between them are missing",
    "a.jsonl --track worst": "has no track 'worst'; it has best",
    "a.jsonl --track best --track worst": "no file has a track 'worst'",
    "a.jsonl --front best": "a front is [n, 2] or [n, 3]",
    "a.jsonl two.csv": "has no track of shape",
    "a.jsonl two.csv --track best": "cannot be drawn with curves",
    "a.jsonl --label A --label B": "2 labels for 1 series",
    "a.jsonl --scale log": "needs positive values",
    "a.jsonl --size 5x5": "--size takes",
    f"a.jsonl --size 100x100 --title {'m' * 40}": "give a larger --size",
    "a.jsonl --x time": "--x takes",
    "a.jsonl --view 1,2": "is for 3-D fronts",
    "front.jsonl --track F": "use --front",
    "front.jsonl two.csv": "'de' has 3 objectives, and 'two' has 2",
    "front.jsonl --view nan,0": "--view takes",
    "trace.csv two.csv": "is a trace",
    "a.jsonl:best": "takes no key",
    "numbered.csv": "FILE:from=2 for a header",
    "joint.csv": "not the trace of one run",
    "trace.csv --x evaluations": "counts no evaluations",
    "a.jsonl -o out.png": "should end in .svg",
    "-o a.jsonl late.jsonl": "should end in .svg",
    "a.jsonl -o link.svg": "would overwrite the input 'a.jsonl'",
    "a.jsonl -o nowhere/out.svg": "cannot write",
}


@pytest.mark.parametrize("command", REFUSALS)
def test_refusals_destroy_nothing(tmp_path, command):
    record("a.jsonl", [0, -1])
    record("nan.jsonl", [NAN, INF])
    record("late.jsonl", [-3], first=5)
    record("front.jsonl", {"F": [np.eye(3)]})
    np.save("flat.npy", [1, 2])
    texts = {
        "empty.jsonl": "",
        "other.jsonl": "{}\n",
        "walk.evo": "state x = 1\n",
        "wide.csv": "1,2,3,4\n",
        "two.csv": "1,2\n2,1\n",
        "numbered.csv": "0,1\n5,2\n3,4\n",
        "joint.csv": "seed,generation,best\n0,0,2\n0,1,1\n1,0,3\n",
        "trace.csv": "generation,best\n0,2\n1,1\n",
        "out.svg": "an older figure",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link.svg").symlink_to("a.jsonl")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    output = [] if "-o " in command else ["-o", "out.svg"]
    assert REFUSALS[command] in evoc("plot", *command.split(), *output, status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_trace_of_a_batch_gives_the_bands_of_its_recordings():
    with open("a.evo", "w") as file:
        file.write(
            "param rate = 0.5\nstate x = 1.0\ngeneration { x *= rate + uniform([]) }\n"
            "track best = x\nstop when gen > 5 and x < 0.1\n"
        )
    options = ("-g", 30, "--runs", 5, "--sweep", "rate=0.25,0.5")
    evoc("run", "a.evo", *options, "--trace", "a.csv", "--record", "{run}.jsonl")
    joint, apart = Figure("a.csv"), Figure(*(f"{run}.jsonl" for run in range(10)))
    assert joint.legend == apart.legend
    assert joint.legend[0].startswith("a, rate=0.25 (5 runs")
    assert len(joint.bands) == 2
    for own, other in zip(joint.bands + joint.curves, apart.bands + apart.curves, strict=True):
        np.testing.assert_allclose(own, other, atol=0.02)
