"""The parts of the kit's script that need a GPU, with shell scripts in place of its tools."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from kit_support import KIT_SOURCE, KitRun, python, run_kit

CASE = "ga-N4-O2"
CASE_ROW = {
    "source": "ga.evo",
    "defines": {"N": 4},
    "generations": 1,
    "seeds": [0],
    "level": 2,
    "small": True,
    "timing": {"generations": 9, "track": "best"},
}
EVO_RUN = """#!/bin/sh
[ -n "$REFUSAL" ] && echo "$REFUSAL" >&2 && exit 2
for OUTPUT; do :; done
case "$*" in
*--record*|*--trace*)
  [ -n "$HANG" ] && exec sleep 60
  printf "heading\\nzero\\n${LAST_LINE-one}" > "$OUTPUT";;
esac
[ "$9" = --resume ] && HASH=${HASH_RESUMED-abc}
[ -e "$EVOC_CACHE_DIR/measured.schedule" ] && echo "the cache is shared" >&2 && exit 2
echo > "$EVOC_CACHE_DIR/measured.schedule"
SCHEDULE=launches=block RATE=5000
case "$*" in
*--seconds*) SCHEDULE=launches=apart;;
*launches=apart*) SCHEDULE=launches=apart RATE=6000 HASH=${HASH_APART-abc};;
esac
END='"state_hash": "'${HASH-abc}'", "generations": 1, "evaluations": 8, "stopped_by": "generations"'
case "$*" in
*--runs*) echo '{"run_seconds": 0.01, "runs": [{'$END', "tracks": {"best": 1}},
                                               {'$END', "tracks": {"best": 2}}]}' && exit;;
esac
echo '{"device": "Mock", '$END', "generations_per_second": '$RATE', "tracks": {"best": 1.5},
       "cuda_schedule": "'$SCHEDULE'", "cuda_schedule_source": "'${SOURCE-measured}'"}'
"""
SANITIZER = """#!/bin/sh
case "$*" in *sort=radix*) echo "========= ERROR SUMMARY: 1 error" && exit 1;; esac
[ "$2" = racecheck ] && echo "$RACECHECK_SAYS" && exit ${RACECHECK_STATUS-0}
echo "========= ERROR SUMMARY: 0 errors"
"""
CLEAN = "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)"
# Its clock moves only as it works, and the value that it reaches is the age of its run.
JAX = """
import os, time, serving

class Search:
    now = 0

    def __init__(self, rate):
        self.rate = rate

    def start(self):
        self.age = 0

    def advance(self, generations):
        print("noise")
        time.sleep(float(os.environ.get("PEER_SLEEPS", 0)))
        self.age += generations
        Search.now += generations / self.rate

    def reached(self):
        return self.age

time.perf_counter = lambda: Search.now
serving.serve(lambda work: {"slow": Search(1000), "broken": Search(0), "fast": Search(2000)})
"""


def write_program(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


class KitLogic(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.kit = self.folder / "kit"
        shutil.copytree(KIT_SOURCE, self.kit)
        (self.kit / "cases.json").write_text(json.dumps([CASE_ROW]))
        (self.kit / "expected").mkdir()
        lines = "another heading\nzero\none\n"
        for suffix, text in {"jsonl": lines, "csv": lines, "hash": "abc"}.items():
            (self.kit / "expected" / f"{CASE}-seed0.{suffix}").write_text(text)
        write_program(self.kit / "bin" / "evo-run", EVO_RUN)
        write_program(self.folder / "bin" / "compute-sanitizer", SANITIZER)
        (self.folder / "bin" / "sleep").symlink_to("/bin/sleep")
        write_program(self.kit / "peers" / "in_jax.py", JAX)
        write_program(self.kit / "peers" / "in_torch.py", "import no_such_torch")

    def run_script(self, *options: str, **environment: str) -> KitRun:
        tools = {"PATH": str(self.folder / "bin"), "CUDA_HOME": str(self.folder)}
        return run_kit(self.kit, *options, **{**tools, "RACECHECK_SAYS": CLEAN, **environment})

    def test_a_good_run_shows_the_fastest_variant_and_a_missing_peer(self) -> None:
        run = self.run_script()
        self.assertEqual(run.status, 0, run.output)
        speeds = ["6,000 (1.5)", "2,000 (9) 3.00x", "not run"]
        self.assertEqual(run.cells(CASE), 5 * ["passed"] + speeds)
        self.assertIn("Device: Mock", run.output)
        self.assertIn("No module named 'no_such_torch'", run.output)
        self.assertIn("fastest of 2 variants: fast; broken failed: ZeroDivisionError", run.output)
        self.assertAlmostEqual(run.cases[CASE]["speeds"]["jax.jit"]["generations_per_second"], 2000)

    def test_the_measured_schedule_is_timed_beside_the_estimated_one(self) -> None:
        run = self.run_script("--part", "peers")
        self.assertEqual((run.status, run.cells(CASE)[5]), (0, "6,000 (1.5)"), run.output)
        note = "evoc: measured launches=apart; 1.20x the 5,000 of the estimated launches=block"
        self.assertIn(note, run.output)
        run = self.run_script("--part", "peers", HASH_APART="abd")
        self.assertEqual((run.status, run.cells(CASE)[5]), (1, "FAILED"), run.output)

    def test_a_batch_is_timed_in_runs_a_second(self) -> None:
        self.use_case(timing={"generations": 10, "track": "best", "runs": 2})
        for path in (self.kit / "expected").iterdir():
            path.rename(path.with_name(path.name.replace("N4", "N4-runs2")))
        run = self.run_script("--part", "peers")
        speeds = ["200 runs/s (1.5)", "400 runs/s (10) 0.50x", "-"]
        self.assertEqual(run.cells("ga-N4-runs2-O2")[5:], speeds, run.output)

    def test_every_schedule_is_checked_and_sanitized(self) -> None:
        self.use_case(schedules=["", "launches=apart", "sort=radix"])
        self.assertEqual(self.run_script("--part", "bits").status, 0)
        run = self.run_script("--part", "bits", HASH_APART="abd")
        self.assertEqual(run.status, 1, run.output)
        self.assertIn("differs from the CPU's, under launches=apart", run.output)
        run = self.run_script("--part", "sanitizer")
        self.assertEqual(run.status, 1, run.output)
        self.assertIn("1 error, under sort=radix", run.output)

    def test_a_long_run_must_measure_and_end_as_on_the_cpu(self) -> None:
        self.use_case(ways=["measure"])
        expected = self.kit / "expected" / f"{CASE}-seed0.measure"
        for state, source, status in [
            ("abc", "measured", 0),
            ("abd", "measured", 1),
            ("abc", "estimated", 2),
        ]:
            expected.write_text(json.dumps([state, 1, 8, "generations", {"best": 1.5}]))
            run = self.run_script("--part", "bits", SOURCE=source)
            self.assertEqual(run.status, status, run.output)

    def use_case(self, **changes: object) -> None:
        (self.kit / "cases.json").write_text(json.dumps([{**CASE_ROW, **changes}]))

    def test_each_part_does_its_own_work(self) -> None:
        self.assertEqual(self.run_script("--part", "bits").cells(CASE), ["passed"] + 4 * ["-"])
        self.assertEqual(self.run_script("--part", "sanitizer").cells(CASE), ["-"] + 4 * ["passed"])
        self.assertEqual(self.run_script("--part", "large").status, 2)
        self.assertIn("3.00x", self.run_script("--part", "peers").output)
        self.assertEqual(self.run_script("--part", "alone").status, 2)
        self.use_case(timing={"generations": 9, "track": "best", "has_peers": False})
        run = self.run_script("--part", "alone")
        self.assertEqual((run.status, run.cells(CASE)[5:]), (0, ["6,000 (1.5)", "-", "-"]))

    def test_a_resumed_run_must_end_in_the_same_state(self) -> None:
        self.use_case(ways=["resume"])
        self.assertEqual(self.run_script("--part", "bits").status, 0)
        run = self.run_script("--part", "bits", HASH_RESUMED="abd")
        self.assertEqual(run.status, 1, run.output)
        self.assertIn("a resumed run ends in another state", run.output)

    def test_a_run_that_ends_by_itself_was_not_abandoned(self) -> None:
        self.use_case(ways=["abandon"])
        run = self.run_script("--part", "bits")
        self.assertEqual(run.status, 1, run.output)
        self.assertIn("was not abandoned", run.output)

    def test_a_peer_that_hangs_is_out_of_time(self) -> None:
        run = self.run_script("--seconds", "5", PEER_SLEEPS="60")
        self.assertEqual((run.status, run.cells(CASE)[5:7]), (0, ["6,000 (1.5)", "not run"]))
        self.assertIn("jax.jit: out of time", run.output)

    def test_cases_are_chosen_by_the_start_of_their_names(self) -> None:
        self.assertEqual(list(self.run_script("de", "ga-N4").cases), [CASE])
        run = self.run_script("de")
        self.assertEqual((run.status, run.cases), (2, {}))
        self.assertIn(f"choose from {CASE}", run.output)

    def test_any_difference_from_the_cpu_fails(self) -> None:
        for change, words in [
            ({"LAST_LINE": "two"}, "in generation 1"),
            ({"LAST_LINE": ""}, "in generation 1"),
            ({"HASH": "abd"}, "the final state differs"),
        ]:
            run = self.run_script(**change)
            self.assertEqual((run.status, run.cells(CASE)[0]), (1, "FAILED"), run.output)
            self.assertIn(words, run.output)

    def test_the_sanitizer_passes_only_on_its_own_word(self) -> None:
        for says, tool_status, status, cell in [
            ("RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)", "0", 1, "FAILED"),
            (CLEAN, "3", 1, "FAILED"),
            ("Error: Device not supported\nERROR SUMMARY: 1 error", "1", 0, "not run"),
            ("", "0", 0, "not run"),
        ]:
            run = self.run_script(RACECHECK_SAYS=says, RACECHECK_STATUS=tool_status)
            self.assertEqual((run.status, run.cells(CASE)[2]), (status, cell), run.output)

    def test_a_missing_sanitizer_is_not_run(self) -> None:
        (self.folder / "bin" / "compute-sanitizer").unlink()
        run = self.run_script()
        self.assertEqual((run.status, run.cells(CASE)[1:5]), (0, 4 * ["not run"]), run.output)
        self.assertEqual(self.run_script("--part", "sanitizer").status, 2)

    def test_bits_left_unchecked_are_no_success(self) -> None:
        run = self.run_script("--seconds", "5", HANG="yes")
        self.assertEqual((run.status, run.cells(CASE)[0]), (2, "not run"), run.output)
        self.assertIn("bits: out of time", run.output)

    def test_no_gpu_is_no_success(self) -> None:
        run = self.run_script(REFUSAL="error: no NVIDIA driver was found")
        self.assertEqual((run.status, run.cases), (2, {}))
        self.assertIn("no NVIDIA driver was found", run.output)

    def test_making_a_kit_spares_a_folder_that_is_not_one(self) -> None:
        made = python(KIT_SOURCE / "make_kit.py", "--bin", self.folder, "--out", self.folder)
        self.assertEqual(made.returncode, 2)
        self.assertIn("is not a kit", made.stderr)
        self.assertTrue(self.kit.exists())

    def test_a_kit_that_is_too_large_is_refused(self) -> None:
        binaries = self.folder / "bin"
        shutil.copy(binaries / "sleep", binaries / "evo-run")
        script = (
            f"import sys; sys.path.insert(0, {str(KIT_SOURCE)!r}); import make_kit;"
            "make_kit.CASES = []; sys.exit(make_kit.main())"
        )
        options = ["--bin", str(binaries), "--out", str(self.folder / "made")]
        self.assertEqual(python("-c", script, *options).returncode, 0)
        with (binaries / "evo-run").open("ab") as padded:
            padded.truncate(40 << 20)
        made = python("-c", script, *options)
        self.assertEqual(made.returncode, 2)
        self.assertIn("must stay under 40", made.stderr)


if __name__ == "__main__":
    unittest.main()
