"""Follows a thread along the usual path through a listing of nvdisasm.

The thread has a row to work on, and its warp is converged. It jumps over each short stretch that
calls a subroutine: those are the slow paths of division, square roots and large angles. It takes no
other forward branch. A loop turns as often as its counter says. An instruction with a false
predicate counts, since it is issued.
"""

import operator
import re
from dataclasses import dataclass

MULTIPLY, INTEGER, FLOAT = "Integer multiply", "Other integer", "Float"
MEMORY, SHUFFLE, CONTROL = "Memory", "Shuffle", "Control"
CLASSES = (MULTIPLY, INTEGER, FLOAT, MEMORY, SHUFFLE, CONTROL)
# The first match counts. ptxas also moves, shifts and adds with IMAD and HFMA2.MMA.
PATTERNS = {
    r"IMAD\.(MOV|SHL|IADD|X|U32)|HFMA2\.MMA": INTEGER,
    r"U?IMAD": MULTIPLY,
    r"F(?!LO)|D(ADD|MUL|FMA|SETP)|MUFU|I2F": FLOAT,
    r"SHFL|VOTE|MATCH|REDUX": SHUFFLE,
    r"U?LD|ST|ATOM|RED": MEMORY,
    r"BRA|BSSY|BSYNC|BAR|BREAK|EXIT|WARPSYNC|NOP|YIELD": CONTROL,
}
MOST_SLOW_INSTRUCTIONS_PER_CALL = 12
MOST_STEPS = 100_000
COMPARISONS = {
    name: getattr(operator, name.lower()) for name in ("LT", "LE", "GT", "GE", "EQ", "NE")
}


@dataclass(frozen=True)
class Instruction:
    text: str
    # Such as "!P0", or "".
    guard: str
    opcode: str
    operands: list[str]
    # For a branch, the index of the instruction that it goes to.
    target: int | None


def class_of(instruction: Instruction) -> str:
    matches = (name for pattern, name in PATTERNS.items() if re.match(pattern, instruction.opcode))
    return next(matches, INTEGER)


def parse_entry(listing: str, entry: str) -> list[Instruction]:
    _, found, rest = listing.partition(f"\n.text.{entry}:\n")
    if not found:
        raise ValueError(f"the listing has no kernel {entry}")
    texts: list[str] = []
    labels = {}
    for line in rest.partition("\n//-----")[0].splitlines():
        if label := re.match(r"(\.L_\w+):", line):
            labels[label[1]] = len(texts)
        elif statement := re.match(r"\s*/\*[0-9a-f]+\*/\s*(.*?)\s*;", line):
            texts.append(statement[1].replace(".reuse", ""))
    code = []
    for text in texts:
        words = text.replace(",", " ").split()
        guard = words.pop(0)[1:] if text.startswith("@") else ""
        target = labels[words[-1].strip("`()")] if words[0].startswith("BRA") else None
        code.append(Instruction(text, guard, words[0], words[1:], target))
    return code


def row_loop(code: list[Instruction]) -> tuple[int, int]:
    """The body of the longest loop that has no barrier. Its end is its branch back."""
    end = next(i for i, each in enumerate(code) if each.opcode == "EXIT" and not each.guard)
    loops = [
        (each.target, index)
        for index, each in enumerate(code[:end])
        if each.target is not None and each.target < index
        if not any(inner.opcode.startswith("BAR") for inner in code[each.target : index])
    ]
    if not loops:
        raise ValueError("there is no loop over rows")
    return max(loops, key=lambda loop: loop[1] - loop[0])


class Constants:
    """The registers and predicates whose values follow from literals, as a loop's counter does."""

    def __init__(self) -> None:
        self.known: dict[str, int] = {}

    def value(self, operand: str) -> int | None:
        if re.fullmatch(r"-?0x[0-9a-f]+", operand):
            return (int(operand, 16) + 2**31) % 2**32 - 2**31
        if operand.startswith("!"):
            value = self.value(operand[1:])
            return None if value is None else 1 - value
        return 0 if operand in ("RZ", "URZ") else self.known.get(operand)

    def result(self, opcode: str, sources: list[str]) -> int | None:
        if opcode in ("HFMA2.MMA", "CS2R"):
            return 0 if sources in (["-RZ", "RZ", "0", "0"], ["SRZ"]) else None
        comparison = re.fullmatch(r"U?ISETP\.(\w\w)(\.U32)?\.AND", opcode)
        if comparison and sources[-1] in ("PT", "UPT"):
            left, right = map(self.value, sources[1:3])
            if left is None or right is None:
                return None
            if comparison[2]:
                left, right = left % 2**32, right % 2**32
            return int(COMPARISONS[comparison[1]](left, right))
        if re.fullmatch(r"U?MOV|IMAD\.MOV(\.U32)?|U?IADD3|VIADD", opcode):
            terms = [self.value(source) for source in sources]
            return None if None in terms else sum(term or 0 for term in terms)
        return None

    def execute(self, instruction: Instruction) -> None:
        if not instruction.operands or class_of(instruction) == CONTROL:
            return
        written, *sources = instruction.operands
        value = None if instruction.guard else self.result(instruction.opcode, sources)
        if value is None:
            self.known.pop(written, None)
        else:
            self.known[written] = value


def is_slow_path(skipped: list[Instruction]) -> bool:
    calls = sum(each.opcode.startswith("CALL") for each in skipped)
    return len(skipped) <= MOST_SLOW_INSTRUCTIONS_PER_CALL * calls


def is_taken(code: list[Instruction], index: int, constants: Constants) -> bool:
    branch = code[index]
    assert branch.target is not None
    if branch.opcode in ("BRA.DIV", "BRA.CONV"):
        return branch.opcode == "BRA.CONV"
    if not branch.guard:
        return True
    if branch.target > index:
        return is_slow_path(code[index + 1 : branch.target])
    value = constants.value(branch.guard)
    if value is None:
        raise ValueError(f"it is not known how often `{branch.text}` is taken")
    return bool(value)


def follow(code: list[Instruction], start: int, end: int) -> list[Instruction]:
    """The instructions that are issued from `start` to `end`, or to the thread's exit."""
    path: list[Instruction] = []
    constants, index = Constants(), start
    while index != end:
        if len(path) == MOST_STEPS:
            raise ValueError("the path does not end")
        instruction = code[index]
        path.append(instruction)
        if instruction.opcode == "EXIT" and not instruction.guard:
            break
        if instruction.opcode.startswith("CALL"):
            raise ValueError(f"the usual path has `{instruction.text}`")
        constants.execute(instruction)
        if instruction.target is not None and is_taken(code, index, constants):
            index = instruction.target
        else:
            index += 1
    return path
