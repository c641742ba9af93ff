import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.conftest import create_session_client
from tests.processes import Portal
from tests.runs import queue_recorded, run_queued_jobs
from validations.runs import retention


def test_progress_goes_to_every_role_on_this_origin_and_to_no_one_else(
    transactional_db, viewer, member, admin
):
    validation = queue_recorded()
    with Portal("--only", "web") as portal:
        portal.wait_for_address()

        def connect_socket(user=None, origin=portal.url, language="en"):
            headers = (
                {"Cookie": f"sessionid={create_session_client(user).cookies['sessionid'].value}"}
                if user
                else {}
            )
            url = f"ws://127.0.0.1:{portal.port}/ws/progress/{validation.uuid}/{language}/"
            return connect(url, origin=origin, additional_headers=headers, proxy=None)

        for rejected_options in (
            {},
            *({"user": admin, "origin": o} for o in (None, "https://a.example", "http://127.0.0.1:1")),
        ):
            with pytest.raises(InvalidStatus, match="403"), connect_socket(**rejected_options):
                pass
        with (
            connect_socket(viewer) as first,
            connect_socket(member) as second,
            connect_socket(admin, language="fr") as third,
        ):
            assert all('data-status="queued"' in websocket.recv(10) for websocket in (first, second, third))
            run_queued_jobs(validation)
            assert any(
                'data-status="completed"' in fragment for fragment in iter(lambda: first.recv(10), None)
            )
            retention.delete_validation(validation)
            assert any("was deleted" in fragment for fragment in iter(lambda: second.recv(10), None))
