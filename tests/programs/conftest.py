from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

SKIPPED = 77


def pytest_configure(config):
    if config.getoption("-m") == "avx512" and not has_avx512():
        pytest.exit("this processor has no AVX-512", SKIPPED)


def pytest_runtest_setup(item):
    if item.get_closest_marker("avx512") and not has_avx512():
        pytest.skip("this processor has no AVX-512")


def has_avx512():
    return "avx512vl" in Path("/proc/cpuinfo").read_text()
