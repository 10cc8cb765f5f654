"""The progress bar of `minimize`."""

from collections.abc import Callable

from ._extras import import_extra


class Bar:
    """Counts evaluations. `summary` gives the text beside it."""

    def __init__(self, budget: int, summary: Callable[[], str]) -> None:
        self._bar = import_extra("tqdm.auto", "progress=True").tqdm(total=budget, unit="eval")
        self._summary = summary

    def add(self, count: int, is_recalled: bool) -> None:
        bar = self._bar
        if is_recalled:
            # Points from a checkpoint take no time, and must not count in the rate.
            bar.n = bar.last_print_n = bar.initial = bar.n + count
        elif bar.update(count):
            bar.set_postfix_str(self._summary())

    def close(self) -> None:
        self._bar.set_postfix_str(self._summary(), refresh=False)
        self._bar.close()
