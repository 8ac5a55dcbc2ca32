from __future__ import annotations

from dataclasses import dataclass, field

from argus._native import Code


@dataclass
class Facts:
    """What a function does with the state. `argus_core::Code` documents each part."""

    uses: dict[str, set[str]] = field(default_factory=dict)
    tests: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    resets: set[str] = field(default_factory=set)
    discards: set[str] = field(default_factory=set)
    fallbacks: set[str] = field(default_factory=set)
    mentions: set[str] = field(default_factory=set)
    promises: set[str] = field(default_factory=set)
    actions: list[dict[str, object]] = field(default_factory=list)
    opaque: bool = False
    # Fields that are used for more than counting up or down.
    beyond_counting: set[str] = field(default_factory=set)
    # Whether it may choose the next node itself.
    commands: bool = False
    _native: Code | None = None

    def absorb(self, other: Facts) -> None:
        for name, lines in other.uses.items():
            self.uses.setdefault(name, set()).update(lines)
        for part in ("tests", "writes", "resets", "fallbacks", "mentions", "beyond_counting"):
            getattr(self, part).update(getattr(other, part))
        self.opaque |= other.opaque
        self.commands |= other.commands

    def native(self) -> Code:
        if self._native is None:
            # `Code` ignores the keys that it does not know.
            self._native = Code(vars(self) | {"counts": self.uses.keys() - self.beyond_counting})
        return self._native
