from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any

from argus import _native
from argus._errors import ConfigError

Validator = Callable[[Any], object]


class ArgusConfig:
    """A checked set of options, to share between watchers. It takes the same ones as they do.

    Each option reads as an attribute, with its value from the arguments, `ARGUS_*`, `argus.yaml`
    or the defaults, in that order. The lists in `redact_keys` add up.
    """

    def __init__(self, **options: Any) -> None:
        self._load(None, options)

    def _load(self, folder: str | None, options: dict[str, Any]) -> None:
        self._folder = folder
        self._given = {name: value for name, value in options.items() if value is not None}
        self.validators = _checked_validators(options.pop("validators", None))
        try:
            self._watch = _native.Watch({k: _plain(k, v) for k, v in options.items()}, folder)
        except ValueError as error:
            raise ConfigError(str(error)) from None
        vars(self).update(values := self._watch.options(), _values=values)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["_values"][name]
        except KeyError:
            raise AttributeError(f"ArgusConfig has no option {name!r}") from None

    def __setattr__(self, name: str, value: object) -> None:
        if "_values" in vars(self):
            raise AttributeError(f"ArgusConfig cannot be changed; pass {name}= when creating it")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[object, ...]:
        return combine, (None, self._given)

    def __repr__(self) -> str:
        return f"ArgusConfig({', '.join(f'{k}={v!r}' for k, v in self._given.items())})"


def in_folder(folder: str | None, options: Mapping[str, Any]) -> ArgusConfig:
    """With the `argus.yaml` of the project around `folder`, or around the working directory."""
    config = ArgusConfig.__new__(ArgusConfig)
    config._load(folder, dict(options))
    return config


def combine(config: ArgusConfig | None, options: Mapping[str, Any]) -> ArgusConfig:
    """`options` over `config`, over the environment as it is now."""
    if config is not None and not isinstance(config, ArgusConfig):
        raise ConfigError(f"`config` must be an ArgusConfig, not {type(config).__name__}")
    given = {**(config._given if config else {}), **options}
    folder = config._folder if config else None
    combined = in_folder(folder, given)
    if config and not set(config.redact_keys) <= set(combined.redact_keys):
        given["redact_keys"] = [*config.redact_keys, *combined.redact_keys]
        return in_folder(folder, given)
    return combined


def _plain(name: str, value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (list, tuple, set, frozenset)):
        return [_plain(name, item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(name, item) for key, item in value.items()}
    if isinstance(value, float) and value - value != 0:
        return str(value)  # JSON has no NaN, and would pass it as None.
    if value is None or isinstance(value, (str, int, float)):
        return value
    return {"type": type(value).__name__}


def _takes_one_argument(function: Callable[..., object]) -> bool:
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except ValueError:  # Some built-in functions do not say.
        return True
    try:
        signature.bind(None)
    except TypeError:
        return False
    return True


def _checked_validators(validators: object) -> dict[str, Validator]:
    if validators is None:
        return {}
    if not isinstance(validators, Mapping):
        raise ConfigError("`validators` in the arguments must be a dict of functions")
    for key, validator in validators.items():
        if not callable(validator) or inspect.iscoroutinefunction(validator):
            raise ConfigError(f"`validators[{key!r}]` in the arguments must be a plain function")
        if not _takes_one_argument(validator):
            raise ConfigError(
                f"`validators[{key!r}]` in the arguments must take one argument, the node's update "
                "or the field's value; bind any others with `functools.partial`"
            )
    return dict(validators)
