"""Embedding models: one in a folder, or one at an OpenAI-compatible endpoint."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from bdi_engine.deliberation.model import ModelError, ModelUnreachableError
from bdi_engine.errors import InputError
from bdi_engine.rdf.graph import in_batches

_BATCH = 32  # texts
_MOST_TOKENS = 256  # of a text, for a local model
_TIMEOUT = 60  # seconds


class Embedder(Protocol):
    """What the engine needs of an embedding model."""

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        """Return a vector for each text, or raise ModelError. Several threads call this at once."""


def embedder_named(name: str) -> Embedder:
    """Return the model in a folder, if the name is a path, or else the one of that name at the endpoint."""
    return LocalEmbedder(name) if Path(name).is_absolute() or name.startswith(".") else RemoteEmbedder(name)


class LocalEmbedder:
    """A sentence encoder in a folder with `tokenizer.json` and `model.onnx`. Its tokens' vectors are averaged."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise InputError('A local embedding model needs more packages: pip install "bdi-engine[embed]"') from None
        models, vocabulary = sorted(Path(folder).glob("**/model.onnx")), Path(folder, "tokenizer.json")
        if not (models and vocabulary.is_file()):
            raise InputError(f"{folder} is no embedding model: it needs model.onnx and tokenizer.json.")
        try:
            self._session = onnxruntime.InferenceSession(models[0], providers=["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary))
        except Exception as error:  # neither library has a narrower class
            raise InputError(f"The embedding model in {folder} cannot be read: {error}") from None
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.enable_padding()

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        import numpy

        vectors: list[list[float]] = []
        for batch in map(self._tokenizer.encode_batch, in_batches(texts, _BATCH)):
            mask = numpy.array([text.attention_mask for text in batch])
            given = {"input_ids": numpy.array([text.ids for text in batch]), "attention_mask": mask}
            inputs = {one.name: given.get(one.name, 0 * mask) for one in self._session.get_inputs()}
            tokens = self._session.run(None, inputs)[0]
            vectors += ((tokens * mask[:, :, None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)).tolist()
        return vectors


class RemoteEmbedder:
    """A model at an OpenAI-compatible endpoint. Nothing is sent before a question needs it.

    `base_url` and `api_key` default to BDI_EMBEDDING_URL and BDI_EMBEDDING_KEY. With no such address, they default to
    OPENAI_BASE_URL and OPENAI_API_KEY, which is sent nowhere else.
    """

    def __init__(self, name: str, base_url: str | None = None, api_key: str | None = None) -> None:
        self.name, own = name, base_url or os.environ.get("BDI_EMBEDDING_URL")
        self._url = own or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        self._key = api_key or os.environ.get("BDI_EMBEDDING_KEY") or (not own and os.environ.get("OPENAI_API_KEY"))
        if not self._url.startswith(("http://", "https://")):
            raise InputError(
                "The embedding model's address (BDI_EMBEDDING_URL) must look like http://localhost:8080/v1."
            )

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        import openai

        service, vectors = f"The embedding model {self.name} at {urlsplit(self._url).hostname}", []
        try:
            with openai.OpenAI(base_url=self._url, api_key=self._key or "none", timeout=_TIMEOUT) as client:
                for batch in in_batches(texts, _BATCH):
                    reply = client.embeddings.create(model=self.name, input=batch, encoding_format="float")
                    vectors += [list(map(float, one.embedding)) for one in reply.data]
        except openai.APIStatusError as error:
            fault = ModelError if error.status_code in (400, 413, 422) else ModelUnreachableError
            raise fault(f"{service} answered with the status {error.status_code}.") from None
        except openai.OpenAIError:
            raise ModelUnreachableError(f"{service} cannot be reached. Is BDI_EMBEDDING_URL right?") from None
        except (AttributeError, TypeError, ValueError):
            raise ModelUnreachableError(f"{service} sent no embeddings. Is BDI_EMBEDDING_URL right?") from None
        return vectors
