"""A stored data set begins with the digest of the rest, as a protobuf field that older nodes pass over."""

import hashlib

# Field 15, of 32 bytes. Node folders of format 1 may have sets that begin with field 1 instead.
_DIGEST_FIELD = b"\x7a\x20"
_HEAD_BYTES = len(_DIGEST_FIELD) + 32


def sealed(message: bytes) -> bytes:
    return _DIGEST_FIELD + hashlib.sha256(message).digest() + message


def is_sealed(content: bytes) -> bool:
    return content.startswith(_DIGEST_FIELD)


def unsealed(content: bytes) -> bytes:
    """Raises a ValueError if the digest is wrong."""
    if not is_sealed(content):
        return content
    if sealed(content[_HEAD_BYTES:]) != content:
        raise ValueError("its digest is wrong")
    return content[_HEAD_BYTES:]
