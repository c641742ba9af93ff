"""A study's page follows its calls without a reload, even after a cancellation."""

import threading

from django.db import connection
from playwright.sync_api import expect

from tests.browser import log_in
from tests.conftest import create_user
from tests.processes import wait_until
from tests.runs import run_queued_jobs
from tests.studies.test_progress import queue_study
from validations.jobs.control import cancel_job


def test_a_cancelled_study_shows_the_cost_of_replies_that_arrive_later(claude, page, web_server):
    create_user("member")
    study, claude.latency = queue_study(), 6

    def run_worker():
        run_queued_jobs()
        connection.close()

    log_in(page, web_server, "member")
    worker = threading.Thread(target=run_worker)
    worker.start()
    wait_until(lambda: claude.in_flight)
    cancel_job(study)
    page.goto(web_server.url + study.get_absolute_url())
    expect(page.locator("#live")).to_contain_text("in flight")
    worker.join()
    expect(page.locator("#live")).to_contain_text(f"${claude.usd:.4f}", timeout=15_000)
    expect(page.locator("#live")).not_to_contain_text("in flight")
