"""Notes and saved e-mails as plain text, and the passages in them."""

import codecs
import re
import unicodedata
from dataclasses import dataclass
from email import message_from_bytes, policy
from hashlib import sha256
from html.parser import HTMLParser
from pathlib import Path

from bdi_engine.errors import InputError
from bdi_engine.rdf.files import file_bytes
from bdi_engine.rdf.formats import format_of
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.plain_text import plain_text

MOST_CHARACTERS = 20_000
MOST_BYTES = 25_000_000  # of a file, for an e-mail may carry attachments

_HEADERS = ("From", "To", "Date", "Subject")
_BLOCKS = {"p", "div", "br", "tr", "li", "table", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"script", "style", "title"}
# Models straighten these as they copy.
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014", "''\"\"----")


@dataclass(frozen=True)
class Text:
    """A note or an e-mail as normalised plain text."""

    content: str
    attachments: tuple[str, ...] = ()  # which are not read

    @property
    def digest(self) -> str:
        """A digest of the content that is the same however its lines are broken."""
        return sha256(" ".join(self.content.split()).encode()).hexdigest()

    def passage(self, quotation: str) -> str | None:
        """The text's own words for a quotation, widened to whole words so that 250 is not taken out of 1,250.00."""
        whole = " ".join(self.content.split())
        wanted = " ".join(_normal(quotation).split()).translate(_PLAIN)
        if not re.search(r"\w", wanted):
            return None
        plain, pattern = whole.translate(_PLAIN), re.escape(wanted)
        found = re.search(rf"(?<!\S){pattern}(?!\w)", plain, re.IGNORECASE) or re.search(pattern, plain, re.IGNORECASE)
        if not found:
            return None
        before = re.search(r"[!-~]{0,40}$", whole[max(found.start() - 40, 0) : found.start()])
        after = re.match(r"[!-~]{0,40}", whole[found.end() :])
        return f"{before[0] if before else ''}{whole[found.start() : found.end()]}{after[0] if after else ''}"


def read_text_file(path: Path) -> Text:
    name = printable(str(path))
    if format_of(path):
        raise InputError(f"{name} is named like an RDF file, which needs no model. Use `bdi load` for it.")
    data = file_bytes(path, MOST_BYTES)
    return _email(data, name) if path.suffix.lower() == ".eml" else text_given(plain_text(data, name), name)


def text_given(content: str, name: str, attachments: tuple[str, ...] = ()) -> Text:
    """Normalise a text's spacing. Raises InputError if it is empty, too long or not plain text."""
    if re.search("[\0\ud800-\udfff]", content) or content.startswith(("%PDF-", "{\\rtf")):
        raise InputError(f"{name} is not plain text. Save it as plain text in UTF-8, or an e-mail as .eml.")
    lines = "\n".join(" ".join(line.split()) for line in _normal(content).splitlines())
    content = re.sub("\n{3,}", "\n\n", lines).strip()
    if not content:
        raise InputError(f"{name} has no text.")
    if len(content) > MOST_CHARACTERS:
        raise InputError(f"{name} has {len(content):,} characters, and the limit is {MOST_CHARACTERS:,}. Split it.")
    return Text(content, attachments)


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub("[\ufeff\u200b\xad]", "", text))


def _email(data: bytes, name: str) -> Text:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = plain_text(data, name).encode()
    try:
        message = message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=policy.default)
        headers = [f"{header}: {message[header]}" for header in _HEADERS if message[header]]
        part = message.get_body(("plain", "html"))
        attachments = tuple(each.get_filename() or each.get_content_type() for each in message.iter_attachments())
        payload = part and part.get_payload(decode=True)
        charset = (part and part.get_content_charset()) or "utf-8"
        body = payload.decode("utf-8" if charset == "us-ascii" else charset) if isinstance(payload, bytes) else ""
    except (LookupError, ValueError, AttributeError, RecursionError) as error:  # the parser's ways of giving up
        raise InputError(printable(f"{name} cannot be read as an e-mail: {error}. Save its text in UTF-8.")) from None
    if not headers:
        raise InputError(f"{name} has no From, To, Date or Subject line, so it is no e-mail. Name it .txt.")
    if part and part.get_content_subtype() == "html":
        body = _HtmlText(body).text
    return text_given("\n".join([*headers, "", body]), name, attachments)


class _HtmlText(HTMLParser):
    """Extracts the visible text of an HTML body."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._unseen = False
        self.feed(html)
        self.close()
        self.text = "".join(self._pieces)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen = tag in _UNSEEN
        self._pieces.append("\n" if tag in _BLOCKS else " " if tag in ("td", "th") else "")

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False
        self._pieces.append("\n" if tag in _BLOCKS else "")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(re.sub(r"\s+", " ", data))
