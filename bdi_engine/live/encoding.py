"""Make text safe to encode as UTF-8."""


def encodable(text: str) -> str:
    """Spell out lone surrogates, which UTF-8 cannot hold. An error may quote one from an escape in its input."""
    return text.encode(errors="backslashreplace").decode()
