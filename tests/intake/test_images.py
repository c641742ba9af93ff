"""A lazy-loaded image keeps its real URL."""

import pytest

from validations.intake.markup import parse_markup

PLACEHOLDER_SRC = 'src="data:image/gif;base64,R0lG"'


def read_text(html):
    return "\n".join(parse_markup(f"<p>Bake it.</p><p>{html}</p>").values())


@pytest.mark.parametrize(
    "html",
    [
        f'<img alt="Tin" {PLACEHOLDER_SRC} data-lazy-srcset="/small.png 300w" data-lazy-src="/tin.png">',
        '<img alt="Tin" src="/spacer.gif" data-src="/tin.png">',
        '<img alt="Tin" src="/spacer.gif" data-original="/tin.png">',
        '<img alt="Tin" data-lazy="/tin.png">',
        f'<img alt="Tin" {PLACEHOLDER_SRC} data-srcset="/tin.png 1x, /large.png 2x">',
        '<img alt="Tin" srcset="/tin.png, /large.png 2x">',
        f'<picture><source data-srcset="/tin.png 640w"><img alt="Tin" {PLACEHOLDER_SRC}></picture>',
        f'<img alt="Tin" {PLACEHOLDER_SRC}> <noscript><img alt="Tin" src="/tin.png"></noscript>',
        f'<img alt="Tin" {PLACEHOLDER_SRC} data-src="/tin.png"><noscript><img alt="Tin" src="/tin.png"></noscript>',
        '<img alt="Tin" src="/tin.png" data-lazy="true" data-fallback-src="/missing.png">',
        '<img alt="Tin" src="/tin.png" srcset="/small.png 300w">',
    ],
)
def test_the_real_url_is_read_once(html):
    assert read_text(html) == "Bake it.\n![Tin](/tin.png)"


def test_a_url_with_commas_stays_whole():
    assert read_text('<img data-srcset="/w_400,h_90/tin.png 400w">').endswith("![](/w_400,h_90/tin.png)")


def test_a_src_without_an_extension_is_not_replaced():
    assert read_text('<img src="tin" srcset="/small.png 300w">').endswith("![](tin)")
