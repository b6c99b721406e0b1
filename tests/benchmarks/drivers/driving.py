"""What the peers' drivers share. They run in the peers' own environment, where costscout is not installed."""

import argparse
import json
from pathlib import Path


def read_options(*ways_to_cache: str) -> argparse.Namespace:
    """`phases` holds the transcript: for each phase, the conversations that may run side by side."""
    parser = argparse.ArgumentParser()
    parser.add_argument("transcript", type=Path)
    parser.add_argument("storage", type=Path)
    parser.add_argument("--caching", choices=ways_to_cache)
    options = parser.parse_args()
    options.storage.mkdir()
    options.phases = json.loads(options.transcript.read_text("utf-8"))
    return options


def answering(conversation: dict):
    """One function for all tools. It hands out the results that costscout computed, so a peer's tools cost nothing."""
    results = iter(conversation["results"])
    return lambda **_: next(results, "Recorded.")  # the result of `judge` is never sent, so no transcript has it
