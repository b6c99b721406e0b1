"""Keeping keys, tokens and passwords out of messages and records. Some gateways quote them back."""

import re

_SHORTEST_SECRET = 6  # a local server's placeholder, such as "x", is no secret and would garble messages
_LONGEST_WORD = 15
_SECRET_HEADER = re.compile(r"auth|key|token|secret|password|cookie", re.IGNORECASE)
_AWS_KEY_ID = re.compile(r"Credential=([^/]+)")

_secrets: list[str] = []
"""Longest first, so that a secret is not left half shown because a shorter one is part of it."""


def keep_secret(secret: str | None) -> None:
    if secret and len(secret) >= _SHORTEST_SECRET and secret not in _secrets:
        _secrets[:] = sorted([*_secrets, secret], key=len, reverse=True)


def keep_header_secret(name: str, value: str) -> None:
    """For credentials that the SDK finds by itself, such as those of an AWS profile. We see them only in a request."""
    if _SECRET_HEADER.search(name):
        signed = _AWS_KEY_ID.search(value)
        keep_secret(signed[1] if signed else value.strip().rpartition(" ")[2])


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, "[key]")
    return text


def redact_reply(text: str) -> str:
    """A placeholder that is a plain word, such as "anything", stays, since a quote from the tender may contain it."""
    for secret in _secrets:
        if not secret.isalpha() or len(secret) > _LONGEST_WORD:
            text = text.replace(secret, "[key]")
    return text
