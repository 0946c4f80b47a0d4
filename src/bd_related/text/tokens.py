"""Text to terms: stemmed words, identifiers and paths both whole and in parts, and CJK bigrams."""

import re
import threading
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

import Stemmer

TERM_BYTES = 32

_UNSPACED = "\u0e00-\u0eff\u1100-\u11ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # part of a word, though \w leaves them out
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])++"
# Left for `re` to compile on first use: that takes longer than a query does, and ASCII text never needs it.
# Signs that make another name: a dot in front, as in .NET, and those of C++ and C#.
_DOT, _SIGNS = r"(?:(?<![\w./\\)\]*])\.(?=[A-Za-z]))?", r"(?:(?<=[A-Za-z])(?:\+\+(?![A-Za-z+])|#(?!\w|#)))?"
_WORD = rf"[{_UNSPACED}]+|{_DOT}{_LETTERS}(?:(?:[-./\\@]|_{{1,2}}|::?){_LETTERS}){{0,40}}{_SIGNS}"
_ASCII_WORD = re.compile(rf"{_DOT}[A-Za-z0-9]++(?:(?:[-./\\@]|_{{1,2}}|::?)[A-Za-z0-9]++){{0,40}}{_SIGNS}")
# From the widest joint to the narrowest, so that `src/retry_policy.rs` also gives `retry_policy.rs` and `retry_policy`.
_JOINTS = [re.compile(p) for p in (r"[/\\:@]+", r"(?<!\d)\.|\.(?!\d)", r"[-_]+", r"\.")]
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_GLUE = re.compile(r"(?<!\d)[-./\\:@_]+|[-./\\:@_]++(?!\d)")
_NOISE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|(?<=\w)['’](?:s|t|d|ll|re|ve|m)\b|[\u00ad\u200c\u200d]")
_WINDOWS_PATH = re.compile(r"\w\\[^\Wnrt]|\b[A-Z]:\\")
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_ACCENT = re.compile("[\u0300-\u036f]")
_CYRILLIC = re.compile("[а-я]")
_STOP_WORDS = """
    a about after also am an and any are aren as at be because been before being both but by can could did didn do
    does doesn don each for from had has have how i if in into is isn it its just me my no nor not of on or our should
    so some such than that the their them then there these they this those to too us very was wasn we were what when
    where whether which while who why will with would you your
    aber als auch auf aus bei das dass dem den der des ein eine einem einen einer für ist mit nicht oder sich sind und
    von warum welche werden wie wir wird zu zum zur con del el en la las los para por que se una
    в и из к как на не о по почему с что для
"""
_STOP = frozenset(_STOP_WORDS.split())
_STEMMERS = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("russian", 0)
_STEMMING = threading.Lock()  # a stemmer keeps state between calls


def words_of(text: str) -> list[str]:
    """Words as they are written; a run of CJK characters is one word."""
    if "\\" in text and not _WINDOWS_PATH.search(text):  # agents often write a backslash and an n for a newline
        text = _ESCAPED_SPACE.sub(" ", text)
    if text.isascii():
        return _ASCII_WORD.findall(_NOISE.sub("", text) if "'" in text or "\x1b" in text else text)
    return re.findall(_WORD, _NOISE.sub("", unicodedata.normalize("NFKC", text)))


def count_terms(text: str) -> Counter[bytes]:
    return Counter(terms_of(text))


def terms_of(text: str) -> list[bytes]:
    return list(chain.from_iterable(map(_bare_terms, words_of(text))))


@lru_cache(maxsize=200_000)
def _bare_terms(word: str) -> tuple[bytes, ...]:
    return tuple([term for term, _ in spelled_terms(word)])


@lru_cache(maxsize=20_000)
def spelled_terms(word: str) -> list[tuple[bytes, str]]:
    """Each term of a word with the part of the word it stands for. The whole comes first."""
    if is_unspaced(word):
        return [(word[i : i + 2].encode(), word[i : i + 2]) for i in range(max(len(word) - 1, 1))]
    if word[0] == "." or word[-1] in "+#":
        return _signed_terms(word)
    pieces = [word]
    if not (word.isalpha() and word[1:].islower()):
        level = pieces
        for joint in (_HUMP,) if word.isalnum() else (*_JOINTS, _HUMP):
            level = [part for piece in level for part in joint.split(piece)]
            pieces = pieces + [part for part in level if len(part) > 1]
    terms: dict[bytes, str] = {}
    for piece in dict.fromkeys(pieces):
        if piece.lower() not in _STOP:
            terms.setdefault(_term(piece), piece)
    terms.pop(b"", None)
    return list(terms.items())


def _signed_terms(word: str) -> list[tuple[bytes, str]]:
    """C++ is not C, but `.env` and `notepad++` are still found by their letters. In a path, the dot says nothing."""
    bare = word.lstrip(".").rstrip("+#")
    name = word if bare.isalnum() else "" if word[-1].isalnum() else re.split(r"[^\w+#]", word)[-1]
    signed = [(name.casefold().encode()[:TERM_BYTES], name)] if name else []
    return signed + (spelled_terms(bare) if len(bare) > 1 else [])


def term_spans(text: str) -> Iterator[tuple[int, int, bytes]]:
    """Where each term stands in the text as it is written."""
    if not _WINDOWS_PATH.search(text):
        text = _ESCAPED_SPACE.sub("  ", text)
    text = _NOISE.sub(lambda noise: " " * len(noise[0]), text)
    for found in re.finditer(_ASCII_WORD if text.isascii() else _WORD, text):
        word = found[0] if found[0].isascii() else unicodedata.normalize("NFKC", found[0])
        for place, (term, spelling) in enumerate(spelled_terms(word)):
            if len(word) != len(found[0]):  # composing accents moved the parts
                yield found.start(), found.end(), term
            else:
                start = found.start() + (place if is_unspaced(word) else word.find(spelling))
                yield start, start + len(spelling), term


def is_unspaced(word: str) -> bool:
    return word >= _UNSPACED[0] and re.match(f"[{_UNSPACED}]", word) is not None


@lru_cache(maxsize=50_000)
def _term(piece: str) -> bytes:
    """`RetryPolicy`, `retry_policy` and `retry-policies` are one term. A joint between digits stays."""
    text = piece.casefold() if piece.isalnum() else _GLUE.sub("", piece.casefold())
    cyrillic = not text.isascii() and _CYRILLIC.search(text) is not None
    if cyrillic:
        text = text.replace("ё", "е")
    elif not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
    if text.isalpha():
        with _STEMMING:
            text = _STEMMERS[cyrillic].stemWord(text)
    term = text.encode()
    return term if len(term) <= TERM_BYTES else term[: TERM_BYTES - 8] + b"%08x" % zlib.crc32(term)
