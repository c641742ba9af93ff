"""Renders a job's report as a command prints it."""

from validations.jobs.handler import get_handler
from validations.rendering.exporters import EXPORTERS


def render_job(job, extension="txt"):
    return EXPORTERS[extension]().render_report(get_handler(job).build_report(job))
