"""What docs/numerics.md says of draws and sums, against compiled programs."""

import numpy as np
import pytest
from support import TARGETS, assert_same_bits, documented_numerics, final_values

MANUAL = documented_numerics()
SEED = 2**40 + 12345
pytestmark = pytest.mark.parametrize("target", TARGETS)


def test_draws_are_those_of_the_manual(tmp_path, target):
    shapes = [[], [1], [7], [131], [3, 5], [2, 130], [33, 2], [2, 3, 9]]
    source, updates = "", ""
    for i, shape in enumerate(shapes):
        source += f"state u{i} = uniform({shape})\nstate first{i} = u{i}\n"
        source += f"state k{i} = zeros({shape}, int)\n"
        updates += f"u{i} = uniform({shape})\nk{i} = randint({shape}, 1000003)\n"
    final = final_values(
        tmp_path, f"{source}generation {{\n{updates}}}", "-g", 3, "--seed", SEED, *target
    )
    for i, shape in enumerate(shapes):
        assert_same_bits(final[f"first{i}"], MANUAL["uniform"](shape, SEED, 0, i))
        assert_same_bits(final[f"u{i}"], MANUAL["uniform"](shape, SEED, 3, 2 * i))
        assert_same_bits(final[f"k{i}"], MANUAL["randint"](shape, 1000003, SEED, 3, 2 * i + 1))


def test_an_unused_draw_takes_its_site(tmp_path, target):
    source = "let unused = normal([9])\nstate x = uniform([9])"
    final = final_values(tmp_path, source, "-g", 0, "--seed", SEED, *target)
    assert_same_bits(final["x"], MANUAL["uniform"]([9], SEED, 0, 1))


def test_each_row_of_an_objective_has_its_own_key(tmp_path, target):
    source = """
        objective noisy(x: [d]) = x + uniform([d]) * uniform([d])
        let unused = uniform([])
        state y = noisy(zeros([20, 6]))
    """
    final = final_values(tmp_path, source, "-g", 0, "--seed", SEED, *target)
    for row in range(20):
        words = MANUAL["philox"]((0xFFFFFFFF, row, 0, 1), (SEED & 0xFFFFFFFF, SEED >> 32))
        key = int(words[1]) << 32 | int(words[0])
        expected = MANUAL["uniform"]([6], key, 0, 0) * MANUAL["uniform"]([6], key, 0, 1)
        assert_same_bits(final["y"][row], expected)


def test_sums_have_the_order_of_the_manual(tmp_path, target):
    lengths = [1, 2, 3, 7, 16, 30, 64, 65, 127, 128, 129, 256, 300, 640, 1000, 1665]
    source = "".join(
        f"state x{n} = normal([19, {n}]) * exp(4 * normal([19, {n}]))\n"
        f"state rows{n} = sum(x{n}, axis = 1)\n"
        f"state columns{n} = sum(transpose(x{n}), axis = 0)\n"
        f"state alone{n} = sum(x{n}[4])\n"
        for n in lengths
    )
    final = final_values(tmp_path, source, "-g", 0, *target)
    for n in lengths:
        expected = np.array([MANUAL["evo_sum"](row) for row in final[f"x{n}"]])
        assert_same_bits(final[f"rows{n}"], expected)
        assert_same_bits(final[f"columns{n}"], expected)
        assert_same_bits(final[f"alone{n}"], expected[4])
    # The data can tell one order from another.
    assert not np.array_equal(final["rows1000"], final["x1000"].cumsum(axis=1)[:, -1])
