from dataclasses import dataclass

import pytest

from validations.domain.stored_json import dump_stored, load_stored, stored_keys


@stored_keys("read", is_judged="read")
@dataclass(frozen=True)
class Inner:
    is_judged: bool


@stored_keys("count items", edit_count="count")
@dataclass(frozen=True)
class Outer:
    edit_count: int
    items: list[Inner]


STORED = {"count": 2, "items": [{"read": True}]}


def test_renamed_fields_are_written_under_their_stored_keys():
    assert dump_stored(Outer(2, [Inner(True)])) == STORED


def test_renamed_fields_are_read_from_their_stored_keys():
    assert load_stored(Outer, STORED) == Outer(2, [Inner(True)])


def test_an_undeclared_rename_is_rejected():
    with pytest.raises(TypeError, match=r"\['is_judged', 'read'\]"):
        stored_keys("read")(Inner)
