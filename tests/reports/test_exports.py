import csv
import io

import pytest
from django.urls import reverse
from django.utils import translation
from pypdf import PdfReader

from tests.conftest import create_session_client
from tests.runs import CONFIG, build_standard_versions, judge_versions, queue_recorded
from validations.analysis.results import RunAnalysis
from validations.models import Criterion, Evaluation, Validation
from validations.rendering.charts import IntervalRow, draw_interval_chart
from validations.rendering.document import Chart, Document, Heading, Paragraph, Table
from validations.rendering.exporters.pdf import render_pdf
from validations.reports.client_document import build_client_document
from validations.reports.rows import build_score_rows


def extract_pdf_pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


def get_export(client, validation, extension, **query):
    return client.get(reverse("run-export", args=[validation.uuid, extension]), query)


def create_half_scored_run():
    return judge_versions({"v1.0": {"T0": "=Zero [[score=0]]", "MC0": "Refused [[fault=refusal]]"}})


def test_a_viewer_downloads_the_same_metrics_in_every_format(claude, viewer):
    validation, client = judge_versions(), create_session_client(viewer)
    report = get_export(client, validation, "json").json()
    sheet = get_export(client, validation, "csv", excel="fr").getvalue().decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(sheet), delimiter=";"))
    final_scores = [float(row["Score"].replace(",", ".")) for row in rows if row["Version"] == "v2.0"]
    score = report["aggregated"]["overall"]["avgScore"]
    text = " ".join(extract_pdf_pages(get_export(client, validation, "pdf").content))

    assert len([row for row in rows if not row["Alert"]]) == report["expected"] == 260
    assert round(sum(final_scores) / len(final_scores), 2) == score
    assert f"{score:.1f} / 10" in text
    assert "“SEO” hurt the most" in text
    assert "Incomplete" not in text
    for expected_text in (validation.judge, "Standard preset, 260 of 260 cells scored, 15 of 15 edits read"):
        assert expected_text in text
        assert all(expected_text in row.values() for row in rows)


def test_rows_tell_a_zero_from_an_unscored_cell(claude):
    header, rows = build_score_rows(RunAnalysis(create_half_scored_run()))
    cells = {row[header.index("Element")]: dict(zip(header, row, strict=True)) for row in rows}
    assert (cells["T0"]["Score"], cells["T0"]["Why unscored"]) == (0, "")
    assert cells["MC0"]["Score"] is None
    assert cells["MC0"]["Why unscored"]
    assert cells["MC0"]["Status"] == "Partial"


def test_json_keeps_accents_readable(portal):
    assert "Été".encode() in get_export(portal, judge_versions({"v1.0": {"T0": "Été"}}), "json").content


def test_an_incomplete_pdf_says_so(claude):
    (page,) = extract_pdf_pages(render_pdf(build_client_document(create_half_scored_run())))
    assert "Incomplete: 5 of 10 cells" in page
    assert "0.0 / 10" in page


@pytest.mark.parametrize("changes", [{}, {"version_count": 9}, {"judge": "", "status": "completed"}])
def test_a_run_without_scores_exports_no_score(portal, changes):
    validation = queue_recorded()
    Validation.objects.update(**changes)
    (page,) = extract_pdf_pages(get_export(portal, validation, "pdf").content)
    assert "/ 10" not in page
    assert ("has not been judged" if "judge" in changes else "Incomplete") in page
    assert b"0 of 0 cells scored" in get_export(portal, validation, "csv").getvalue()


def test_the_pdf_holds_nothing_internal(claude, portal):
    Criterion.objects.create(key="tone", name="Tone", questions="SECRET questions", bands=["SECRET"] * 5)
    versions = build_standard_versions()
    versions["v2.0"] = versions["v2.0"] | {"|T0|": "See http://SECRET.internal/draft"}
    config = CONFIG | {
        "steps": [{"name": "Post to https://SECRET.internal/x", "model": "SECRET-model"}, "Style"]
    }
    validation = judge_versions(versions, config=config, personality={"nom": "SECRET"}, criteria=["tone"])
    Evaluation.objects.update(justification="As SECRET would say")
    Evaluation.objects.filter(element="T+1").update(score=None, error="SECRET error")
    Validation.objects.update(
        status="failed", reason="step_failed", detail="SECRET detail", steps=[{"prompt": "SECRET prompt"}]
    )
    text = " ".join(extract_pdf_pages(get_export(portal, validation, "pdf").content))
    assert "Tone" in text
    assert "Post to [link]" in text
    assert "SECRET" not in text
    assert "$" not in text


def test_the_pdf_is_in_the_readers_language(db):
    validation = judge_versions()
    with translation.override("fr"):
        text = " ".join(extract_pdf_pages(render_pdf(build_client_document(validation))))
    assert "Qualité" in text
    assert f"{validation.score:.1f} / 10".replace(".", ",") in text


def test_markup_and_missing_glyphs_stay_text():
    markup = '#panic("x") *a* $b$ <c> @d'
    special_text = f"{markup} 日本語 😀 مرحبا \x00\x1b\ud800\uffff"
    chart = Chart(
        draw_interval_chart([IntervalRow(special_text, 1, note=special_text)], title="Chart"), special_text
    )
    blocks = [
        Heading(special_text),
        Paragraph(special_text),
        Table([special_text], [[special_text]]),
        Table(["Empty"], []),
        chart,
    ]
    (page,) = extract_pdf_pages(render_pdf(Document(special_text, special_text, blocks)))
    assert page.count(markup) >= 7


def test_a_long_table_keeps_every_row_and_the_notice_is_on_every_page():
    table = Table(["Name", "Score"], [[f"row {index}.", "1"] for index in range(120)])
    pages = extract_pdf_pages(render_pdf(Document("Title", blocks=[table], notice="Not comparable")))
    assert len(pages) > 2
    assert all("Not comparable" in page and "Score" in page for page in pages)
    assert " ".join(pages).count("row ") == 120
