"""What CUDA limits or does not promise. The emulator enforces each of these."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import BUILD, ON_EMULATOR, evoc, evoc_json, tool

pytestmark = [pytest.mark.cuda, pytest.mark.usefixtures("in_tmp_path")]

LARGE_STACK = """
const D = 300
objective f(x: [d]) {
  var h = zeros([D])
  for i in 0..d {
    let j = int(abs(x[i]) * 1000) % D
    h[j] = h[j] + 1
  }
  var s = 0.0
  for i in 0..D { s = s * 0.5 + h[i] }
  return s
}
state X = uniform([10000, 8])
state F = f(X)
"""


def many_buffers(count, rows):
    """One kernel takes them all: params, states that swap, a track, and a wide temporary."""
    params = "".join(f"param p{i} = {i}\n" for i in range(count))
    steps = "".join(f"y = y * 0.5 + p{i}\n" for i in range(count))
    return f"""{params}
        objective f(x: [d]) {{
          var y = x[0]
          for i in 0..2 {{ {steps} }}
          var wide = fill([2600], y)
          wide[int(abs(x[1])) % 2600] = 0
          return wide[1] + y
        }}
        state X = normal([{rows}, 2])
        state F = zeros([{rows}])
        generation {{
          F = f(X)
          X = X[::-1] + F[:, none] / 999
        }}
        track scores = F * 2
    """


@pytest.mark.parametrize("count", [500, 600])
def test_a_kernel_may_have_more_buffers_than_a_launch_has_arguments(count):
    Path("a.evo").write_text(many_buffers(count, 5))
    evoc("check", "a.evo", "-g", 3, "-O2", *ON_EMULATOR)
    Path("a.ptx").write_text(evoc("inspect", "a.evo", "--emit", "ptx").stdout)
    subprocess.run([os.environ.get("EVOC_PTXAS", "ptxas"), "-arch=sm_80", "a.ptx"], check=True)


def test_so_may_one_in_chunks_and_in_a_bundle():
    Path("a.evo").write_text(many_buffers(600, 140))
    evoc("compile", "a.evo", "--memory-limit", "800K", *ON_EMULATOR, "-o", "a.evob")
    expected = evoc_json("run", "a.evo", "-g", 2, "--target", "cpu")["state_hash"]
    assert expected in tool("evo-run", "a.evob", "-g", 2, *ON_EMULATOR).stdout


def test_the_stacks_count_as_memory(monkeypatch):
    Path("a.evo").write_text(LARGE_STACK)
    expected = evoc_json("run", "a.evo", "-g", 0, "--target", "cpu")["state_hash"]
    evoc("compile", "a.evo", *ON_EMULATOR, "-o", "roomy.evob")
    evoc("compile", "a.evo", *ON_EMULATOR, "--memory-limit", "4M", "-o", "tight.evob")
    assert expected in tool("evo-run", "roomy.evob", "-g", 0, *ON_EMULATOR).stdout

    monkeypatch.setenv("EVOC_EMULATOR_TAKEN_MIB", str(8192 - 30))
    refused = tool("evo-run", "roomy.evob", *ON_EMULATOR, status=3).stderr
    assert "MiB of that is for the kernels' stacks" in refused
    assert expected in tool("evo-run", "tight.evob", "-g", 0, *ON_EMULATOR).stdout
    assert expected in evoc("run", "a.evo", "-g", 0, *ON_EMULATOR).stdout


def processor_seconds(process):
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("managed", ["1", "0"])
@pytest.mark.parametrize("batch", [(), ("--runs", "8", "--threads", "8")])
@pytest.mark.parametrize("schedule", ["launches=block", "launches=joined"])
@pytest.mark.parametrize("size", [3000, 40000], ids=["in-a-kernel", "of-kernels"])
def test_an_endless_loop_is_abandoned(monkeypatch, managed, batch, schedule, size):
    Path("a.evo").write_text(f"""
        state x = ones([{size}])
        generation {{ while x[0] > 0 {{ x = x % 7 + 1 }} }}
        track y = x[0]
    """)
    monkeypatch.setenv("EVOC_EMULATOR_MANAGED", managed)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "tests" / "emulator" / "lib"))
    command = [BUILD / "bin" / "evoc", "run", "a.evo", *ON_EMULATOR, *batch, "--trace", "a.csv"]
    command += ["--cuda-schedule", schedule]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        try:
            while not Path("a.csv").exists():
                assert run.poll() is None
                time.sleep(0.01)
            # The trace is opened before the loop begins, and an earlier signal would end the run.
            spinning = processor_seconds(run.pid) + 0.3
            while processor_seconds(run.pid) < spinning:
                assert run.poll() is None
                time.sleep(0.01)
            run.send_signal(signal.SIGINT)
            errors = run.communicate(timeout=120)[1].decode()
        finally:
            run.kill()
    assert run.returncode == 130, errors
    assert "abandoned" in errors
