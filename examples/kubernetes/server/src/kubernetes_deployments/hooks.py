"""Logic that actions.yaml cannot express. This file is written by hand, and never regenerated."""

import re
from decimal import Decimal

_SUFFIXES = {
    "": Decimal(1),
    "n": Decimal("1e-9"),
    "u": Decimal("1e-6"),
    "m": Decimal("1e-3"),
    **{letter: Decimal(1000) ** power for power, letter in enumerate("kMGTPE", 1)},
    **{f"{letter}i": Decimal(1024) ** power for power, letter in enumerate("KMGTPE", 1)},
}


def amount(quantity: str) -> Decimal:
    """A Kubernetes quantity as a number: 1Ki is 1024, and 500m is 0.5."""
    digits = re.sub(r"[A-Za-z]+$", "", quantity)
    return Decimal(digits) * _SUFFIXES[quantity.removeprefix(digits)]
