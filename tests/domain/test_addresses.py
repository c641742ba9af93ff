import pytest

from validations.domain.text.addresses import redact_addresses


@pytest.mark.parametrize(
    "address",
    [
        "https://host.example/p?token=SECRET",
        "postgresql+ssl://me:SECRET@db/x",
        "www.host/p?token=SECRET",
        "/admin/p?sig=SECRET",
        "/admin/SECRET",
        "../files/SECRET.pdf",
        "//cdn.example/SECRET",
        "host.example/SECRET",
        "staging.client.internal",
        "10.0.0.7:8000/SECRET",
        "[::1]:8000/SECRET",
        "intranet:8080/SECRET",
        "p.php?sig=SECRET",
        "admin/p?sig=SECRET",
        "?sig=SECRET",
        "mailto:desk@example.org",
        "desk@example.org",
    ],
)
@pytest.mark.parametrize("before", ["See ", "[this](", '<a href="', "Voir : « ", "<"])
def test_an_address_is_hidden_whole(before, address):
    if before == "<" and address.startswith("/"):
        before = "("  # "</" closes a tag
    assert redact_addresses(f"{before}{address} today", "[link]") == f"{before}[link] today"


def test_an_address_adjacent_to_a_sentence_is_hidden():
    assert "SECRET" not in redact_addresses("Read more.../https://host/SECRET", "[link]")


@pytest.mark.parametrize(
    "text",
    [
        "7.5/10, 24/7 and/or 50 km/h, on 01/02/2026 at 10:30",
        "10 €/mois, ou 12 € /mois",
        "Booking.com, e.g. in the U.S.A. Why? R&D",
        "<b>Bold</b>, pros / cons, v1.10",
    ],
)
def test_prose_is_unchanged(text):
    assert redact_addresses(text, "[link]") == text
