"""The answers that users get: trees of steps that render themselves in each format."""

from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar

from bdi_engine.errors import InputError
from bdi_engine.explain.steps import RecordedStepTree, Step, StepTree
from bdi_engine.rdf.names import printable

__all__ = ["Explanation", "Step", "Trace"]


@dataclass
class Trace(StepTree):
    """An answer that can be rendered in each of its `formats`, and shown in a notebook."""

    formats: ClassVar[tuple[str, ...]] = ("text", "json")

    def render(self, format: str = "text") -> str:
        if format not in self.formats:
            raise InputError(
                f"{printable(format)} is not a format of this answer. Choose from: {', '.join(self.formats)}."
            )
        return str(import_module(f"bdi_engine.explain.formats.{format}").render(self))

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        from bdi_engine.explain.picture.showing import in_a_notebook

        return in_a_notebook(self)

    def _repr_mimebundle_(self, **wanted: object) -> dict[str, str]:
        """Give IPython the text. It would prefer a subclass's generated `__repr__` to a `_repr_pretty_` here."""
        return {"text/plain": str(self)}


@dataclass
class Explanation(Trace, RecordedStepTree):
    """The answer of `bdi explain`: from what was done, back to the sources."""

    formats = ("text", "json", "turtle", "mermaid", "html")
