"""How many tokens a picture takes in a prompt, by the provider's formula."""

import math

_PATCH = 28  # pixels


def picture_tokens(width: int, height: int) -> int:
    return math.ceil(width / _PATCH) * math.ceil(height / _PATCH)
