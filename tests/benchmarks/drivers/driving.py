"""What the peers' drivers share. They run in the peers' own environment, where costscout is not installed."""

import argparse
import json
from pathlib import Path


def read_order() -> tuple[list[list[dict]], Path]:
    """The phases of a transcript, each a list of conversations that may run side by side, and the storage folder."""
    parser = argparse.ArgumentParser()
    parser.add_argument("transcript", type=Path)
    parser.add_argument("storage", type=Path)
    order = parser.parse_args()
    order.storage.mkdir()
    return json.loads(order.transcript.read_text("utf-8")), order.storage


def answering(conversation: dict):
    """One function for all tools. It hands out the results that costscout computed, so a peer's tools cost nothing."""
    results = iter(conversation["results"])
    return lambda **_: next(results, "Recorded.")  # the result of `judge` is never sent, so no transcript has it
