"""The model of lq-CMA-ES spares evaluations where it fits, and stands aside where it does not."""

import numpy as np
import pytest
from algorithms import INTERPRETED, history, program
from numpy.testing import assert_allclose
from support import evoc, final_values

EXACT = (*INTERPRETED, "--precision", "f64")
BOX = "lower = fill([4], -5), upper = 5"
BOWL = "sum(10 ** linspace(0, 4, d) * cumsum(x - 1) ** 2)"
TRACKS = "track best = s.best_fitness\ntrack spent = evaluations\nstop when best < 1e-10"


def course(folder, objective, start=BOX, step="", evaluations=150):
    source = program("lq_cmaes", objective, start, step, TRACKS)
    return history(folder, source, "--evaluations", evaluations, *EXACT)


def test_a_quadratic_takes_little_more_than_its_terms_through_the_models_least_point(tmp_path):
    """Four variables have 15 terms, and `cmaes` takes over 1,000 evaluations."""
    run = course(tmp_path, BOWL)
    assert run["best"][-1] < 1e-10
    assert run["spent"][-1] < 45
    assert course(tmp_path, BOWL, step="inject = false", evaluations=45)["best"][-1] > 1e-3
    assert course(tmp_path, BOWL, f"{BOX}, products = false", evaluations=45)["best"][-1] > 1e-3


def test_a_trusted_model_ranks_the_samples_for_one_evaluation(tmp_path):
    run = course(tmp_path, BOWL, step="inject = false", evaluations=300)
    assert run["best"][-1] < 1e-10
    assert np.median(np.diff(run["spent"])) == 1


@pytest.mark.parametrize(
    "objective", ["1 + uniform([])", "{fitness: 1 + sum(x * x), constraints: [10 - x[0]]}"]
)
def test_noise_and_infeasible_points_are_evaluated_whole(tmp_path, objective):
    assert np.mean(np.diff(course(tmp_path, objective, evaluations=200)["spent"])[-15:]) > 7


@pytest.mark.parametrize(("products", "terms"), [("true", 15), ("false", 9)])
def test_the_model_is_the_weighted_fit_to_the_best_of_the_archive(tmp_path, products, terms):
    source = program("lq_cmaes", "sum(abs(x - 1) ** 3)", f"{BOX}, products = {products}")
    s = final_values(tmp_path, source, "--evaluations", 50, *EXACT)
    assert len(s["s.archive.x"]) == 2 * terms
    best = np.argsort(s["s.archive.fitness"])[: 3 * (2 * terms + 1) // 4]
    x, scores = s["s.archive.x"][best], s["s.archive.fitness"][best]
    first, second = np.triu_indices(4) if terms == 15 else np.diag_indices(4)
    columns = np.column_stack([np.ones(len(x)), x, x[:, first] * x[:, second]])
    weights = np.linspace(20, 1, len(x))
    fitted = columns @ np.linalg.lstsq(weights[:, None] * columns, weights * scores)[0]
    u = (x - s["s.model.centre"]) @ s["s.model.inverse"]
    predicted = np.sum(u * (s["s.model.gradient"] + u @ s["s.model.hessian"] / 2), axis=1)
    assert_allclose(predicted, fitted - fitted[0], atol=1e-6 * np.ptp(scores))


def test_an_agreement_that_is_no_correlation(tmp_path):
    (tmp_path / "a.evo").write_text(program("lq_cmaes", BOWL, BOX, "agreement = 2"))
    assert (
        "`agreement` must be from -1 to 1" in evoc("inspect", tmp_path / "a.evo", status=2).stderr
    )
