"""Smoke-tests an installed copy from outside the checkout: `python installed.py VENV`."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode


def check_portal(url, token):
    opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    opener.addheaders = [("Accept-Language", "fr"), ("Authorization", f"Bearer {token}")]

    def fetch_path(path, data=None):
        return opener.open(url + path, data and data.encode(), timeout=60).read()

    login_page = fetch_path("/accounts/login/").decode()
    csrf_token = re.search(r'csrfmiddlewaretoken" value="(\w+)', login_page)[1]
    form = {"username": "admin", "password": "a first password", "csrfmiddlewaretoken": csrf_token}
    assert "Nouvelle validation" in fetch_path("/accounts/login/", urlencode(form)).decode()
    for page in ("/", "/admin/", "/api/docs"):
        assert all(map(fetch_path, re.findall(r'"(/static/[^"]+)"', fetch_path(page).decode())))
    request = {"workflow": "exemple-seo-puis-relecture", "project": "exemple-compost"}
    uuid = json.loads(fetch_path("/api/validation/run", json.dumps(request)))["uuid"]
    deadline = time.monotonic() + 60
    while json.loads(fetch_path(f"/api/validation/status/{uuid}"))["status"] != "completed":
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert json.loads(fetch_path(f"/api/validation/results/{uuid}"))["steps"][0]["verdict"] == "degraded"
    assert fetch_path(f"/validations/{uuid}/export.pdf").startswith(b"%PDF")


def main(venv):
    validator = Path(venv, "bin/validator").resolve()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "VALIDATOR_ADMIN_PASSWORD": "a first password"}
        options = {"cwd": home, "env": env, "text": True}
        server = subprocess.Popen(
            [validator, "start", "--port", str(port)], stdout=subprocess.PIPE, **options
        )
        try:
            assert any(f":{port}" in line for line in server.stdout), "it did not start"
            check_portal(
                f"http://127.0.0.1:{port}",
                subprocess.check_output([validator, "token", "admin"], **options).strip(),
            )
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate(timeout=30)
    print("The installed copy serves pages, static files and French, runs a validation and exports a PDF.")


if __name__ == "__main__":
    main(sys.argv[1])
