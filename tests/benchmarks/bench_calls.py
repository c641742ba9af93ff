"""The command's CPU time per call, net of the fixed cost of a five-call run."""

import resource

import pytest

from tests.benchmarks.measuring import CALL_SECONDS, print_metric
from tests.processes import run_validator
from tests.runs import write_run

pytestmark = pytest.mark.django_db(transaction=True)


def measure_cpu_seconds(directory, *, title_count, judge):
    def get_children_cpu_seconds():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    page = {f"|T+{n}|": f"Title {n} of {title_count}" for n in range(title_count)}
    before = get_children_cpu_seconds()
    assert (
        run_validator(
            "validate", write_run(directory, {"v1.0": page}, {"language": "en"}), "--judge", judge
        ).returncode
        == 0
    )
    return get_children_cpu_seconds() - before


@pytest.mark.parametrize("judge", ["claude-sonnet-5-6", "openai:gpt-6.1-terra"])
def test_a_thousand_calls(claude, chat, tmp_path, judge):
    openai = chat(latency=CALL_SECONDS)
    claude.latency = CALL_SECONDS
    small_run_seconds, large_run_seconds = (
        measure_cpu_seconds(tmp_path / str(n), title_count=n, judge=judge) for n in (1, 201)
    )
    print_metric(f"A run of 5 calls, {judge}", f"{small_run_seconds:.2f} s of processor")
    print_metric(
        f"1,000 more calls, {judge}",
        f"{large_run_seconds - small_run_seconds:.2f} ms each, "
        f"{max(claude.peak_in_flight, openai.peak_in_flight)} at once",
    )
