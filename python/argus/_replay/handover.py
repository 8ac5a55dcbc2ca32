"""The folder through which `argus replay` gives this process its work, and takes the result."""

from __future__ import annotations

import contextlib
import json
import os
import pathlib
import sys
import uuid
from typing import Any, NoReturn

from argus import _invocation, _native
from argus._config import ArgusConfig
from argus._replay.playback import Recorded
from argus._replay.stand_ins import StandIns
from argus._seal import Seal, lifted

# The options without which a replay may check less than its original did.
_CHECKS = ("validators", "semantic_judge", "expect", "plugins")


def checks_of(config: ArgusConfig) -> list[str]:
    is_on = {name: getattr(config, name) for name in _CHECKS}
    is_on["semantic_judge"] &= _invocation.may_judge
    return [name for name in _CHECKS if is_on[name]]


class Handover:
    def __init__(self) -> None:
        self._folder = pathlib.Path(os.environ["ARGUS_REPLAY"])
        self.original = _native.Run((self._folder / "original").read_bytes())
        self.settings: dict[str, Any] = json.loads((self._folder / "settings").read_bytes())
        self.seal = Seal(self.settings["has_real_tools"], self.settings["asks_model"])
        _invocation.may_judge = self.settings["may_judge"]
        tested = self.settings["tested_tool"]
        self._stand_ins = StandIns(tested) if tested else None

    def playback(self, first_step: int) -> Recorded | None:
        if not self.settings["plays_back"]:
            return None
        playback = Recorded(self.original, first_step, self.seal)
        playback.when_played = self._played
        return playback

    def _played(self, played: dict[str, Any]) -> None:
        if played["has_other_instructions"]:
            self._tell("other_instructions")
        if self._stand_ins:
            self._stand_ins.expect(played["results"])

    def give(self, run: _native.Run, config: ArgusConfig) -> None:
        file = uuid.uuid4().hex
        with lifted():
            (self._folder / file).write_bytes(run.pack())
        self._tell({"run": {"file": file, "checks": checks_of(config)}})

    def fail(self, why: str) -> NoReturn:
        self._tell({"failed": why})
        exit_at_once()

    def stop(self, why: str) -> NoReturn:
        """End the process where the seal stopped it."""
        playback = self.seal.playback
        ended_early = playback.ended_early if isinstance(playback, Recorded) else None
        self._tell({"unrecorded": ended_early} if ended_early else {"held_back": why})
        exit_at_once()

    def _tell(self, news: object) -> None:
        with lifted(), open(self._folder / "news", "ab", buffering=0) as file:
            file.write(json.dumps(news, ensure_ascii=False).encode(errors="replace") + b"\n")


def exit_at_once() -> NoReturn:
    """The program has no chance to catch this and carry on."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        with contextlib.suppress(Exception):
            stream.flush()  # type: ignore[union-attr]
    os._exit(0)
