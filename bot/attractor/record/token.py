"""The GitHub token, which requests and git share."""

from dataclasses import dataclass, field


@dataclass
class Token:
    value: str = field(repr=False)

    def __bool__(self) -> bool:
        return bool(self.value)
