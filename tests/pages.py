"""Extracts values from rendered pages."""

import re


def extract_quote(page):
    """Return the hidden `quote` field of `page`: the price that its form submits with a paid action."""
    return re.search(r'name="quote" value="([^"]*)"', page.text)[1]
