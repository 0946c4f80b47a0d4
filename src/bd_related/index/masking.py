"""Masking a document's secrets once, when it is indexed, so that no query has to look for them."""

from dataclasses import replace

from bd_related.document import Document
from bd_related.text.secrets import masked

_TEXTS = ("title", "description", "design", "acceptance_criteria", "notes", "close_reason", "external_ref", "metadata")


def masked_document(document: Document) -> Document:
    """The document as it is searched and shown. If that differs, it carries what was written as `unmasked`."""
    texts = {name: masked(text) for name in _TEXTS if (text := getattr(document, name))}
    shown = replace(
        document,
        **texts,  # type: ignore[arg-type]
        labels=tuple(map(masked, document.labels)),
        comments=tuple(replace(comment, text=masked(comment.text)) for comment in document.comments),
        commits=tuple(replace(commit, message=masked(commit.message)) for commit in document.commits),
        erased=tuple(replace(item, text=masked(item.text)) for item in document.erased),
    )
    return document if shown == document else replace(shown, unmasked=document.pack().decode())
