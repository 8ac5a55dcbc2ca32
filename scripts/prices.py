"""Rewrite the built-in price table from Pydantic's genai-prices, which must be installed."""

import datetime
import importlib
import importlib.metadata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Each maker's own list price. A reseller's or a local copy's differs.
MAKERS = ["openai", "anthropic", "google", "x-ai", "mistral", "deepseek", "cohere"]
PATTERNS = {"equals": "{}", "starts_with": "{}*", "ends_with": "*{}", "contains": "*{}*"}
TABLE = Path(__file__).parent.parent / "argus-fleet/src/prices.tsv"


def patterns(clause: Any) -> Iterator[str]:
    for inner in getattr(clause, "or_", []):
        yield from patterns(inner)
    for field, pattern in PATTERNS.items():
        if name := getattr(clause, field, None):
            yield pattern.format(name.lower())


def columns(prices: Any) -> list[str]:
    """Input, output and cached, and the same again after the size from which they are higher."""
    names = ["input_mtok", "output_mtok", "cache_read_mtok"]
    rates: list[Any] = [getattr(prices, name, None) for name in names]
    if None in rates[:2]:
        return []
    rates[2] = rates[0] if rates[2] is None else rates[2]
    base = [getattr(rate, "base", rate) for rate in rates]
    if not hasattr(rates[0], "tiers"):
        return [str(rate) for rate in base]
    higher = [rate.tiers[-1].price if hasattr(rate, "tiers") else rate for rate in rates]
    return [str(number) for number in [*base, rates[0].tiers[-1].start, *higher]]


def main() -> None:
    now = datetime.datetime.now(datetime.timezone.utc)
    version = importlib.metadata.version("genai-prices")
    lines = [
        f"# genai-prices {version} by Pydantic (MIT licence), as of {now.date()}",
        "# Written by scripts/prices.py. Names; then dollars for a million tokens.",
    ]
    providers = {each.id: each for each in importlib.import_module("genai_prices.data").providers}
    for maker in MAKERS:
        for model in providers[maker].models:
            names = " ".join(dict.fromkeys([model.id.lower(), *patterns(model.match)]))
            is_resold = maker == "google" and not model.id.startswith("gemini")
            if not is_resold and (prices := columns(model.get_prices(now))):
                lines.append("\t".join([names, *prices]))
    TABLE.write_text("\n".join([*lines, ""]))


if __name__ == "__main__":
    main()
