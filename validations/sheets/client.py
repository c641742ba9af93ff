"""Reading and writing Google Sheets as a service account."""

import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.conf import settings
from django.utils.translation import gettext_lazy as _
lazy import gspread
lazy from google.auth.exceptions import GoogleAuthError, RefreshError
lazy from google.oauth2.service_account import Credentials
lazy from gspread import Client, Spreadsheet
lazy from gspread.exceptions import APIError, SpreadsheetNotFound

SCOPES = ["https://www.googleapis.com/auth/spreadsheets"]  # gspread's default adds all of Drive
TIMEOUT_SECONDS = 15.0
RETRY_DELAYS_SECONDS = (1.0, 3.0)  # before the second and third attempts
MAX_CELL_LENGTH = 50_000
MAX_CHUNK_BYTES = 1_800_000  # Google advises at most 2 MB a request
# A browser with several Google accounts puts `/u/1/` in the URL.
SHEET_KEY_PATTERN = re.compile(r"(?:/spreadsheets(?:/u/\d+)?/d/|[?&]key=)([\w-]+)")


class SheetError(Exception):
    """A Google Sheets request failed. The message gives the cause and the fix."""

    def __init__(self, message: Any, **details: Any) -> None:
        super().__init__(message)
        self.message, self.details = message, details

    def __str__(self) -> str:
        """Format the message lazily, in the active language."""
        return str(self.message) % self.details


def read_tab(sheet: str, tab: str) -> tuple[str, list[list[str]]]:
    """Return the title and cells of `tab`, or of the first visible tab if `tab` is empty."""

    def read(spreadsheet: Spreadsheet) -> tuple[str, list[list[str]]]:
        worksheets = spreadsheet.worksheets(exclude_hidden=not tab)
        for worksheet in worksheets:
            if not tab or worksheet.title.strip().casefold() == tab.strip().casefold():
                return worksheet.title, worksheet.get_all_values()  # get_all_records would parse "1,5" as 15
        message = _("The Google Sheet has no tab named “%(tab)s”. Its tabs are: %(tabs)s.")
        raise SheetError(message, tab=tab, tabs=", ".join(other.title for other in worksheets))

    return _call_with_retries(sheet, read)


def write_tab(sheet: str, tab: str, rows: Sequence[Sequence[Any]]) -> str:
    """Write `rows` from cell A1 of `tab`, creating it if needed, and return its URL. Other cells are unchanged."""
    cells = [["" if cell is None else cell for cell in row] for row in rows]  # None would keep an old value
    if any(len(str(cell)) > MAX_CELL_LENGTH for row in cells for cell in row):
        message = _(
            "A text is longer than the %(limit)d characters that a cell can hold. Download the CSV instead."
        )
        raise SheetError(message, limit=MAX_CELL_LENGTH)
    row_count, column_count = len(cells), len(cells[0])
    pending_chunks = list(_split_into_chunks(cells))

    def write(spreadsheet: Spreadsheet) -> str:
        worksheet = next((other for other in spreadsheet.worksheets() if other.title == tab), None)
        worksheet = worksheet or spreadsheet.add_worksheet(tab, row_count, column_count)
        if worksheet.row_count < row_count or worksheet.col_count < column_count:
            worksheet.resize(max(worksheet.row_count, row_count), max(worksheet.col_count, column_count))
        while pending_chunks:  # a retry resumes from the chunk that failed
            first_row, chunk = pending_chunks[0]
            worksheet.update(chunk, f"A{first_row}", raw=True)  # raw, so that no text becomes a formula
            del pending_chunks[0]
        return worksheet.url

    return _call_with_retries(sheet, write)


def _split_into_chunks(rows: list[list[Any]]) -> Iterator[tuple[int, list[list[Any]]]]:
    """Yield (1-based first row number, rows) for each chunk of `rows` that fits in `MAX_CHUNK_BYTES`."""
    start, chunk_size = 0, 0
    for index, row in enumerate(rows):
        row_size = len(json.dumps(row))
        if chunk_size and chunk_size + row_size > MAX_CHUNK_BYTES:
            yield start + 1, rows[start:index]
            start, chunk_size = index, 0
        chunk_size += row_size
    yield start + 1, rows[start:]


def _extract_sheet_key(sheet: str) -> str:
    if match := SHEET_KEY_PATTERN.search(sheet):
        return match[1]
    if "/" in sheet:
        raise _build_not_found_error()
    return sheet


def _build_not_found_error() -> SheetError:
    return SheetError(_("The Google Sheet was not found. Check its address in the settings."))


def _call_with_retries[T](sheet: str, action: Callable[[Spreadsheet], T]) -> T:
    """Open `sheet` and call `action` on it, retrying on HTTP 429 and 5xx. `action` must be idempotent."""
    client, account_email = _create_client()
    retry_delays = list(RETRY_DELAYS_SECONDS)
    while True:
        try:
            return action(client.open_by_key(_extract_sheet_key(sheet)))
        except SpreadsheetNotFound:
            raise _build_not_found_error() from None
        except (APIError, PermissionError) as error:
            # gspread turns a 403 on opening into a PermissionError.
            api_error = error.__cause__ if isinstance(error, PermissionError) else error
            status = api_error.response.status_code if isinstance(api_error, APIError) else 403
            is_retryable = status == 429 or status >= 500
            if not (is_retryable and retry_delays):
                raise SheetError(
                    _get_error_message(status, str(api_error)),
                    account=account_email,
                    detail=str(api_error)[:300],
                ) from None
            time.sleep(retry_delays.pop(0))
        except (GoogleAuthError, OSError) as error:  # the errors of requests are OSErrors
            if isinstance(error, RefreshError) and not error.retryable:
                raise SheetError(_("Google refused the service account’s key. Create a new key.")) from None
            raise SheetError(_("Google could not be reached. Try again later.")) from None


def _create_client() -> tuple[Client, str]:
    """Return a gspread client and the service account's email, with which a sheet must be shared."""
    try:
        credentials = Credentials.from_service_account_file(settings.GOOGLE_KEY_FILE, scopes=SCOPES)  # type: ignore[no-untyped-call]
    except OSError, ValueError, AttributeError:
        message = _(
            "VALIDATOR_GOOGLE_KEY_FILE does not lead to a service account’s JSON key. Check the file."
        )
        raise SheetError(message) from None
    client = gspread.Client(credentials)
    client.set_timeout(TIMEOUT_SECONDS)
    return client, credentials.service_account_email


def _get_error_message(status: int, detail: str) -> Any:
    if status == 403 and "disabled" in detail:
        return _("The Google Sheets API is off for the service account’s project. Enable it in Google Cloud.")
    if status == 403:
        return _(
            "Access to the Google Sheet was refused. Share it with %(account)s, as an editor to write to it."
        )
    if status == 400 and "not supported for this document" in detail:
        return _(
            "This is an Excel file kept in Drive, which Google’s API cannot open. "
            "Choose File → Save as Google Sheets, share the copy with %(account)s, and put its address in the settings."
        )
    if status == 429:
        return _("Google is limiting requests. Try again in a minute.")
    if status >= 500:
        return _("Google could not be reached. Try again later.")
    return _("Google refused the request: %(detail)s")
