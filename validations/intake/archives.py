"""Reads zip archives, with limits on member count and uncompressed size."""

import io
import re
import unicodedata
import zipfile
import zlib
from contextlib import suppress
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from validations.intake.files import MAX_UNZIPPED_BYTES, MEGABYTE, build_input_error, check_size

MAX_ZIP_MEMBERS = 20_000
SYSTEM_FILE_PATTERN = re.compile(r"(?:^|/)(?:__MACOSX/|\._|(?:\.DS_Store|Thumbs\.db|desktop\.ini)$)")
ZIP_ENCRYPTED_FLAG = 0x1
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


def read_zip(data: bytes, name: str) -> dict[str, bytes]:
    """Return the files of the archive `data` by POSIX path, without OS metadata files or a single root directory."""
    check_size(data, name)
    files: dict[str, bytes] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for path, member in _list_members(archive, name).items():
                with archive.open(member) as file:
                    # Passing a size bounds the read, even if the declared size is wrong.
                    files[path] = file.read(member.file_size + 1)
    except ZIP_ERRORS:
        raise build_input_error(
            name, _("the file is damaged, or is not a zip archive. Create it again.")
        ) from None
    return _strip_root_directory(files)


def _list_members(archive: zipfile.ZipFile, name: str) -> dict[str, zipfile.ZipInfo]:
    all_members = archive.infolist()
    if (
        len(all_members) > MAX_ZIP_MEMBERS
        or sum(member.file_size for member in all_members) > MAX_UNZIPPED_BYTES
    ):
        message = _("unpacks to more than %(count)d files or %(size)d MB. Leave out what is not needed.")
        raise build_input_error(
            name, message % {"count": MAX_ZIP_MEMBERS, "size": MAX_UNZIPPED_BYTES // MEGABYTE}
        )
    members: dict[str, zipfile.ZipInfo] = {}
    for member in all_members:
        member_name = _decode_member_name(member)
        if member_name.endswith("/") or SYSTEM_FILE_PATTERN.search(member_name):
            continue
        path = str(PurePosixPath(member_name.lstrip("/")))
        _check_member(member, name)
        if path in members or ".." in path.split("/"):
            message = _("the path %(path)s is repeated or leads out of the archive. Zip the folder again.")
            raise build_input_error(name, message % {"path": path})
        members[path] = member
    return members


def _decode_member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    # macOS writes names in NFD UTF-8 without setting the UTF-8 flag.
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _check_member(member: zipfile.ZipInfo, name: str) -> None:
    if member.flag_bits & ZIP_ENCRYPTED_FLAG:
        raise build_input_error(name, _("the archive is encrypted. Create it again without a password."))
    # zipfile decompresses the other methods with unbounded memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise build_input_error(
            name, _("the archive uses an unusual compression. Create it again with Deflate.")
        )


def _strip_root_directory(files: dict[str, bytes]) -> dict[str, bytes]:
    top_level_entries = {path.partition("/")[:2] for path in files}
    if len(top_level_entries) != 1:
        return files
    directory, slash = top_level_entries.pop()
    if not slash or directory.casefold() == "versions":
        return files
    return {path.partition("/")[2]: content for path, content in files.items()}
