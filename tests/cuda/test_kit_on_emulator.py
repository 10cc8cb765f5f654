"""Makes a real kit of the small cases, moves it, and runs its script on the PTX emulator."""

import json
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from kit_support import KIT_SOURCE, KitRun, python, run_kit


class KitOnEmulator(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        options = ["--bin", os.environ["EVOC_BIN"], "--out", str(cls.folder / "made"), "--small"]
        made = python(KIT_SOURCE / "make_kit.py", *options)
        assert made.returncode == 0, made.stderr

    def setUp(self) -> None:
        self.kit = self.folder / self.id()
        shutil.copytree(self.folder / "made", self.kit)

    def run_script(self) -> KitRun:
        return run_kit(self.kit, LD_LIBRARY_PATH=os.environ["EVOC_EMULATOR"])

    def test_the_bits_agree_and_nothing_else_is_claimed(self) -> None:
        run = self.run_script()
        self.assertEqual(run.status, 0, run.output)
        self.assertIn("Device: evoc PTX emulator\nThis is not a GPU", run.output)
        self.assertGreaterEqual(len(run.cases), 6)
        for case in run.cases:
            self.assertEqual(run.cells(case), ["passed"] + 4 * ["not run"])

    def test_the_runs_of_a_batch_stop_in_different_generations(self) -> None:
        ends = (self.kit / "expected" / "stopping-O2-seed0.batch").read_text().splitlines()
        self.assertGreater(len({json.loads(end)[1] for end in ends}), 2)

    def test_a_batch_with_other_bits_fails(self) -> None:
        hashes = self.kit / "expected" / "de-N12-D9-O2-seed0.batch"
        hashes.write_text("\n".join(reversed(hashes.read_text().splitlines())))
        run = run_kit(self.kit, "de-N12-", LD_LIBRARY_PATH=os.environ["EVOC_EMULATOR"])
        self.assertEqual(run.status, 1, run.output)
        self.assertIn("the runs of a batch end in other states", run.output)

    def test_a_corrupted_hash_fails(self) -> None:
        manifest = self.kit / "cases.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text())[:1]))
        trajectory = self.kit / "expected" / "ga-N1-D1-O2-seed1.jsonl"
        lines = trajectory.read_text().splitlines()
        good = json.loads(lines[1 + 7])["hashes"]["X"]
        lines[1 + 7] = lines[1 + 7].replace(good, f"{int(good, 16) ^ 1:0{len(good)}x}")
        trajectory.write_text("\n".join(lines))

        run = self.run_script()
        self.assertEqual(run.status, 1, run.output)
        self.assertEqual(run.cells("ga-N1-D1-O2")[0], "FAILED")
        self.assertIn("seed 1: a hash differs from the CPU's in generation 7", run.output)


if __name__ == "__main__":
    unittest.main()
