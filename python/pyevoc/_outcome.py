"""Makes the `Result` of a call of `minimize`, however it has ended."""

import numpy as np

from ._front_trial import FrontTrial
from ._history import History
from ._probes import Ground
from ._result import Result
from ._trial import Account, Trial

CONVERGED, SPENT, _CALLED_OFF, _INFEASIBLE, _FAILED, STALLED, _ON_PLATEAU = range(7)
_TIMED_OUT, _RAISED = 7, 8
_MESSAGES = {
    CONVERGED: "The search has converged.",
    SPENT: "The budget of evaluations was spent before the search had settled.",
    _CALLED_OFF: "The callback stopped the search.",
    _INFEASIBLE: "No point met the constraints.",
    _FAILED: "No point had a score below infinity.",
    STALLED: "The search has stalled, but not at a minimum, or not at its best point.",
    _ON_PLATEAU: "The best point lies on a plateau, and there may be lower ground elsewhere.",
    _TIMED_OUT: "The time was up before the search had settled.",
    _RAISED: "An exception ended the search.",
}
_LIMITS = {SPENT: "the budget is spent", _TIMED_OUT: "the time is up"}


def best_result(trial: Trial, ground: Ground | None, status: int) -> Result:
    if trial.is_called_off:
        status = _CALLED_OFF
    elif not trial.best.score < np.inf:
        status = _FAILED
    elif trial.best.violation != 0:
        status = _INFEASIBLE
    elif ground is Ground.PLATEAU:
        status = _ON_PLATEAU
    elif status == SPENT:
        status = _limit(trial)
    success = status in (CONVERGED, *_LIMITS) and ground is Ground.MINIMUM
    if success and status in _LIMITS:
        message = f"The search has settled at the best point, and {_LIMITS[status]}."
        return _final(trial, status, message)
    return _final(trial, status, _MESSAGES[status], success=success)


def front_result(trial: FrontTrial) -> Result:
    if trial.is_called_off:
        status = _CALLED_OFF
    elif trial.violation == 0:
        return _final(trial, _limit(trial), f"There is a front, and {_LIMITS[_limit(trial)]}.")
    else:
        status = _INFEASIBLE if trial.violation < np.inf else _FAILED
    return _final(trial, status, _MESSAGES[status], success=False)


def _limit(account: Account) -> int:
    return _TIMED_OUT if account.is_out_of_time else SPENT


def _final(trial: Trial | FrontTrial, status: int, message: str, success: bool = True) -> Result:
    result = Result(message=message, success=success, status=status, **result_so_far(trial))
    if isinstance(trial, Trial):
        rows = list(trial.gains)
        if not rows or rows[-1][0] < trial.spent:
            rows.append((trial.spent, trial.best.score, trial.best.violation))
        columns = map(np.array, zip(*rows, strict=True))
        result.history = History(zip(("evaluations", "fun", "violation"), columns, strict=True))
    return result


def result_so_far(trial: Trial | FrontTrial) -> Result:
    if isinstance(trial, FrontTrial):
        front = trial.front
        found = Result(fun=front.fun, x=front.x, violation=trial.violation)
    else:
        found = Result(fun=trial.best.score, x=trial.best.x.copy(), violation=trial.best.violation)
    if trial.names:
        found.x = trial.names.named(found.x)
    found.update(nit=max(trial.generation, 0), nfev=trial.spent)
    return found


def _has_result(trial: Trial | FrontTrial) -> bool:
    return trial.has_best if isinstance(trial, Trial) else trial.spent > 0


def summarise(trial: Trial | FrontTrial) -> str:
    if not _has_result(trial):
        return ""
    found = result_so_far(trial)
    if found.violation != 0:
        return f"violation={found.violation:.6g}"
    return f"fun={found.fun:.6g}" if isinstance(trial, Trial) else f"front={len(found.x)}"


class KeepingTheBest:
    """Gives an exception the result so far."""

    def __init__(self, trial: Trial | FrontTrial) -> None:
        self._trial = trial

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            return
        trial, result = self._trial, None
        if _has_result(trial):
            result = _final(trial, _RAISED, _MESSAGES[_RAISED], success=False)
            # Not by setattr or add_note, which a frozen dataclass refuses.
            vars(error).setdefault("__notes__", []).append(
                f"minimize had reached {summarise(trial)} after {trial.spent} evaluations; "
                "this exception's `partial_result` holds that result"
            )
        vars(error)["partial_result"] = result
