"""Keeps the credentials in a URI out of everything that is written or shown."""

import re
from urllib.parse import unquote

_USER_INFO = re.compile(r"(?<=://)[^\s?]*@")
_SECRET_OPTION = re.compile(r"(?i)[?&;][\w-]*(?:password|pwd|token|secret|key|sig)\w*=([^&;\s]*)")


def public_uri(uri: str) -> str:
    """`uri` without its user, password and secret options."""
    if uri.startswith(("sqlite:", "file:")):
        return uri
    return _SECRET_OPTION.sub("", _USER_INFO.sub("", uri))


def scrubbed(text: str, uri: str) -> str:
    """`text` without the credentials of `uri`, however a library has quoted them."""
    text = text.replace(uri, public_uri(uri))
    passwords = [info[:-1].split(":", 1)[-1] for info in _USER_INFO.findall(uri)]
    for secret in filter(None, passwords + _SECRET_OPTION.findall(uri)):
        text = text.replace(secret, "***").replace(unquote(secret), "***")
    return text
