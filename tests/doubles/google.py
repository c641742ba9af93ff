"""Google's token and Sheets services on loopback, for the real gspread client."""

import asyncio
import json
import re
from functools import cache

from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

ACCOUNT = "validator@example.test"
TOKEN = "access-token"


@cache
def _generate_private_key():
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    key_format = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return key.private_bytes(*key_format).decode()


def build_key_file(url):
    key = {"client_email": ACCOUNT, "private_key": _generate_private_key(), "token_uri": f"{url}/token"}
    return json.dumps({"type": "service_account", **key})


def build_error_response(status, message=""):
    return web.json_response({"error": {"code": status, "message": message}}, status=status)


class Google:
    """One spreadsheet. `tabs` maps each title to its rows."""

    KEY = "team-sheet"

    def __init__(self):
        self.tabs, self.sizes, self.hidden = {"Feuille 1": []}, {}, set()
        self.role, self.key_revoked, self.latency = "editor", False, 0
        self.is_xlsx = False
        self.next_faults = []  # error statuses for the next requests, one per request; None means success
        self.scopes, self.input_options, self.requests = [], [], 0
        self.app = web.Application(middlewares=[self.check_access], client_max_size=2_000_000)
        self.app.add_routes(
            [
                web.post("/token", self.token),
                web.get("/v4/spreadsheets/{key}", self.describe),
                web.post("/v4/spreadsheets/{key}:batchUpdate", self.change),
                web.get("/v4/spreadsheets/{key}/values/{range}", self.read),
                web.put("/v4/spreadsheets/{key}/values/{range}", self.write),
            ]
        )

    @web.middleware
    async def check_access(self, request, handler):
        self.requests += 1
        if request.path == "/token":
            return await handler(request)
        await asyncio.sleep(self.latency)
        if self.next_faults and (status := self.next_faults.pop(0)):
            return build_error_response(status, "Not now")
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return build_error_response(401)
        if request.match_info.get("key") != self.KEY:
            return build_error_response(404, "Requested entity was not found.")
        if not self.role or (request.method != "GET" and self.role != "editor"):
            return build_error_response(403, "The caller does not have permission")
        if self.is_xlsx:
            return build_error_response(400, "This operation is not supported for this document")
        return await handler(request)

    async def token(self, request):
        self.scopes.append(jwt.decode((await request.post())["assertion"], verify=False)["scope"])
        if self.key_revoked:
            return web.json_response({"error": "invalid_grant"}, status=400)
        return web.json_response({"access_token": TOKEN, "expires_in": 3600})

    def properties(self, title):
        index = list(self.tabs).index(title)
        grid = self.sizes.get(title, {"rowCount": 1000, "columnCount": 26})
        return {
            "sheetId": index,
            "index": index,
            "title": title,
            "gridProperties": grid,
            "hidden": title in self.hidden,
        }

    async def describe(self, request):
        sheets = [{"properties": self.properties(title)} for title in self.tabs]
        return web.json_response({"properties": {"title": "Team"}, "sheets": sheets})

    async def change(self, request):
        [(kind, change)] = (await request.json())["requests"][0].items()
        properties = change["properties"]
        title = properties["title"] if kind == "addSheet" else list(self.tabs)[properties["sheetId"]]
        if kind == "addSheet" and (title in self.tabs or len(title) > 100):
            return build_error_response(400, "Invalid requests[0].addSheet")
        self.tabs.setdefault(title, [])
        self.sizes[title] = properties["gridProperties"]
        return web.json_response({"replies": [{kind: {"properties": self.properties(title)}}]})

    def title(self, request):
        return re.fullmatch(r"'(.*)'(?:!A\d+)?", request.match_info["range"])[1].replace("''", "'")

    async def read(self, request):
        rows = self.tabs[self.title(request)]
        value_range = {"range": request.match_info["range"], "majorDimension": "ROWS"}
        return web.json_response(value_range | ({"values": rows} if rows else {}))

    async def write(self, request):
        title, rows = self.title(request), (await request.json())["values"]
        grid = self.properties(title)["gridProperties"]
        start = int(request.match_info["range"].rpartition("!A")[2]) - 1
        if start + len(rows) > grid["rowCount"] or max(map(len, rows)) > grid["columnCount"]:
            return build_error_response(400, "Range exceeds grid limits")
        self.input_options.append(request.query["valueInputOption"])
        stored_rows = self.tabs[title] + [[]] * (start + len(rows) - len(self.tabs[title]))
        for row_index, row in enumerate(rows, start):
            stored_rows[row_index] = row + stored_rows[row_index][len(row) :]
        self.tabs[title] = stored_rows
        return web.json_response({})
