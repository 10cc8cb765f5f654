"""The kit's results, and the one table that shows them."""

from dataclasses import dataclass, field

from checks import FAILED, NOT_RUN, SANITIZER_TOOLS, Verdict, worst
from timing import PEERS, Speed

EMULATOR = "evoc PTX emulator"


@dataclass
class Row:
    case: str
    # By seed, by tool and by framework. What does not apply to the case is absent.
    bits: dict[int, Verdict] = field(default_factory=dict)
    sanitizer: dict[str, Verdict] = field(default_factory=dict)
    speeds: dict[str, Speed] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        verdicts = [*self.bits.values(), *self.sanitizer.values()]
        crashed = any(speed.failed for speed in self.speeds.values())
        return crashed or any(verdict.status == FAILED for verdict in verdicts)

    @property
    def unchecked(self) -> bool:
        """Of the bits; or of the sanitizer, where that is all that was asked for."""
        verdicts = self.bits.values() if self.bits else self.sanitizer.values()
        return any(verdict.status == NOT_RUN for verdict in verdicts)


def speed_cell(row: Row, framework: str) -> str:
    speed = row.speeds.get(framework)
    if not speed:
        return "-"
    if speed.generations_per_second is None:
        return FAILED if speed.failed else NOT_RUN
    cell = f"{speed.generations_per_second:,.0f}"
    if speed.runs_per_second:
        cell = f"{speed.runs_per_second:,.0f} runs/s"
    cell += f" ({speed.reached:.4g})"
    own_rate = row.speeds["evoc"].generations_per_second
    if framework != "evoc" and own_rate:
        cell += f" {own_rate / speed.generations_per_second:.2f}x"
    return cell


def notes(rows: list[Row]) -> list[str]:
    """Each reason once, with where it applies."""
    places: dict[str, list[str]] = {}
    for row in rows:
        remarks = [("bits", verdict.reason) for verdict in row.bits.values()]
        remarks += [("sanitizer", verdict.reason) for verdict in row.sanitizer.values()]
        remarks += [(framework, speed.note) for framework, speed in row.speeds.items()]
        for column, remark in dict.fromkeys(remarks):
            if remark:
                places.setdefault(f"{column}: {remark}", []).append(row.case)
    return [f"{remark} [{', '.join(cases)}]" for remark, cases in places.items()]


def render(device: str, rows: list[Row]) -> str:
    frameworks = ["evoc", *PEERS] if any(row.speeds for row in rows) else []
    table = [["case", "bits", *SANITIZER_TOOLS, *frameworks]]
    for row in rows:
        tools = [row.sanitizer[t].status if t in row.sanitizer else "-" for t in SANITIZER_TOOLS]
        speeds = [speed_cell(row, framework) for framework in frameworks]
        bits = worst(row.bits.values()).status if row.bits else "-"
        table.append([row.case, bits, *tools, *speeds])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]

    lines = [f"Device: {device}"]
    if device == EMULATOR:
        lines.append("This is not a GPU: only the small cases ran, and nothing was timed.")
    if frameworks:
        lines.append("Speeds: generations a second (the value reached), and evoc's speed over it.")
    lines.append("")
    lines += ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    return "\n".join([*lines, "", *notes(rows)]).rstrip()
