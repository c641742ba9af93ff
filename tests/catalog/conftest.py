from urllib.parse import urlsplit

import pytest
from requests.adapters import HTTPAdapter

from tests.doubles.google import Google, build_key_file
from tests.doubles.loopback import serve_app
from validations.sheets import client


@pytest.fixture
def google(db, settings, monkeypatch, tmp_path):
    """Configure both sheets, and route every client request to the test double, whatever its host."""
    double, send = Google(), HTTPAdapter.send
    with serve_app(double.app) as url:

        def send_to_double(adapter, request, **options):
            request.url = url + urlsplit(request.url)._replace(scheme="", netloc="").geturl()
            return send(adapter, request, **options | {"proxies": {}})

        monkeypatch.setattr(HTTPAdapter, "send", send_to_double)
        monkeypatch.setattr(client, "RETRY_DELAYS_SECONDS", (0, 0))
        (tmp_path / "key.json").write_text(build_key_file(url))
        settings.GOOGLE_KEY_FILE = str(tmp_path / "key.json")
        settings.PERSONALITIES_SHEET = Google.KEY
        settings.SCORES_SHEET = f"https://docs.google.com/spreadsheets/d/{Google.KEY}/edit#gid=0"
        yield double
