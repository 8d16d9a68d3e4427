"""The grammar that explanations use, which they share with prompts."""

from bdi_engine.rdf.english import (
    capitalised,
    clipped,
    counted,
    listed,
    quoted,
    sentence,
    span_of,
    with_article,
    words_of,
)

__all__ = ["capitalised", "clipped", "counted", "listed", "quoted", "sentence", "span_of", "with_article", "words_of"]
