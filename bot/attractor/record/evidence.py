"""What code has confirmed about a finding. No model writes this."""

from typing import Literal

from attractor.record.stored import Stored


class Evidence(Stored):
    """About one tree."""

    check: Literal["quote"]
    tree: str
