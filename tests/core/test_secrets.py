"""Credentials stay out of what is written."""

import pytest

from sweepwright.core.secrets import public_uri, scrubbed


@pytest.mark.parametrize(
    "uri",
    ["https://ann:p%40ss@host/x", "postgresql://ann:p@ss@host/db", "https://host/?token=p@ss"],
)
def test_credentials_are_scrubbed(uri):
    assert "ss" not in public_uri(uri) + scrubbed(f"{uri} as p@ss", uri)
