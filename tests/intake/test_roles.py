import pytest

from tests.intake.pipelines import (
    APPROVAL,
    ARTICLE,
    BRIEF,
    CRITIQUE,
    DRAFT,
    EDITED,
    GERMAN,
    GERMAN_REWORDED,
    INVOICE,
    OUTLINE,
    PASSAGES,
    PLAN,
    POLISHED,
    PROMPT,
    QUESTION,
    REVISED,
    REWORDED,
    SAMPLES,
    SECTIONS,
    SUMMARY,
    build_rows,
    describe_lineage,
    link_runs,
)
from validations.domain.errors import InputError
from validations.domain.roles import Role
from validations.domain.scoring.materials import format_page_text

MODEL = {"model": "small"}
WRITE, REVIEW = {"step": "write"}, {"step": "review"}
DOCUMENTS = "\n\n".join(PASSAGES)
JOINED = "\n\n".join(SECTIONS)
CHINESE = {
    "question": "夜间列车可以带自行车吗？费用是多少？",
    "passages": [
        "行李规定：自行车只能放在十二号车厢，必须提前预订。",
        "票价：自行车单程十四欧元，双人车不予托运。",
    ],
    "draft": "可以带，其实基本上放在十二号车厢就行。您需要提前预订，单程费用是十四欧元。",
    "critique": "内容正确，但是第一句太啰嗦，请删掉多余的词。",
    "revised": "可以带，放在十二号车厢就行。您需要提前预订，单程费用是十四欧元。",
}

SHAPES = {
    "side steps": (
        build_rows(PLAN, PASSAGES, DRAFT, CRITIQUE, REVISED, input=QUESTION),
        "- auxiliary context draft<0 auxiliary rewrite<3",
    ),
    "side steps without an input": (
        build_rows(PLAN, PASSAGES, DRAFT, CRITIQUE, REVISED),
        "auxiliary context draft auxiliary rewrite<2",
    ),
    "documents as one text": (
        build_rows(DOCUMENTS, DRAFT, REVISED, input=QUESTION),
        "- context draft<0 rewrite<2",
    ),
    "documents from a plain function": (build_rows(DOCUMENTS, (DRAFT, MODEL)), "context draft"),
    "documents as objects": (
        build_rows({"hits": [{"text": text, "score": 0.9} for text in PASSAGES]}, DRAFT, input=QUESTION),
        "- context draft<0",
    ),
    "a rewritten query": (
        build_rows("Can I take my bicycle on the night train to Vienna?", PASSAGES, DRAFT, input=QUESTION),
        "- auxiliary context draft<0",
    ),
    "a plan as a list": (
        build_rows(PLAN.split("\n"), PASSAGES, DRAFT, input=QUESTION),
        "- auxiliary context draft<0",
    ),
    "a route": (build_rows("travel", DRAFT, REVISED, input=QUESTION), "- auxiliary draft<0 rewrite<2"),
    "a lookup after the draft": (
        build_rows(DRAFT, PASSAGES, REVISED, input=QUESTION),
        "- draft<0 context rewrite<1",
    ),
    "a final grade": (
        build_rows(DRAFT, {"score": 8, "passed": True}, input=QUESTION),
        "- draft<0 auxiliary -<1",
    ),
    "a grade after a failed rewrite": (
        build_rows(DRAFT, {"error": "timeout"}, {"score": 1, "passed": False}, input=QUESTION),
        "- draft<0 rewrite<1 auxiliary -<2",
    ),
    "a final label": (build_rows(EDITED, "approved", input=ARTICLE), "- rewrite<0 auxiliary -<1"),
    "a critique of the input": (build_rows(CRITIQUE, REVISED, input=DRAFT), "- auxiliary rewrite<0"),
    "an agent's turns": (
        build_rows(
            (PLAN, MODEL),
            ("Thought: I should open the fare table for bicycles.", MODEL),
            (DRAFT, MODEL),
            input=QUESTION,
        ),
        "- auxiliary auxiliary draft<0",
    ),
    "a loop": (
        build_rows(DRAFT, (CRITIQUE, REVIEW), REVISED, (APPROVAL, REVIEW), input=QUESTION),
        "- draft<0 auxiliary rewrite<1 auxiliary -<3",
    ),
    "a loop through the drafting step": (
        build_rows((DRAFT, WRITE), (CRITIQUE, REVIEW), (REVISED, WRITE), (APPROVAL, REVIEW)),
        "draft auxiliary rewrite<0 auxiliary -<2",
    ),
    "a retried draft": (
        build_rows(("N/A", WRITE), (DRAFT, WRITE), REVISED, input=QUESTION),
        "- draft<0 draft<0 rewrite<2",
    ),
    "a retried rewrite": (
        build_rows(DRAFT, ("N/A", WRITE), (REVISED, WRITE), input=QUESTION),
        "- draft<0 rewrite<1 rewrite<1",
    ),
    "best of three": (
        build_rows(*((text, MODEL) for text in SAMPLES), "2", SAMPLES[1], input=QUESTION),
        "- draft<0 draft<0 draft<0 auxiliary rewrite<2",
    ),
    "best of three from one step": (
        build_rows(*((text, WRITE) for text in SAMPLES), SAMPLES[2], input=QUESTION),
        "- draft<0 draft<0 draft<0 rewrite<3",
    ),
    "parallel sections": (
        build_rows(OUTLINE, *SECTIONS, JOINED, input=BRIEF),
        "- auxiliary draft<0 draft<0 draft<0 - rewrite<5",
    ),
    "parallel sections from one step": (
        build_rows(OUTLINE, *((text, WRITE) for text in SECTIONS), JOINED, JOINED.replace("dry", "warm")),
        "auxiliary draft draft draft - rewrite<4 rewrite<5",
    ),
    "two branches": (
        build_rows(ARTICLE, ARTICLE.partition(" It should")[0], EDITED),
        "draft rewrite<0 rewrite<0",
    ),
    "an edit that is undone": (build_rows(EDITED, ARTICLE, input=ARTICLE), "- rewrite<0 rewrite<1"),
    "an addition that is removed": (
        build_rows(f"{ARTICLE} {SECTIONS[0]}", EDITED, input=ARTICLE),
        "- rewrite<0 rewrite<1",
    ),
    "an expansion": (build_rows(f"{DRAFT} {ARTICLE} {JOINED}", input=DRAFT), "- rewrite<0"),
    "an answer copied from documents": (
        build_rows(DOCUMENTS, PASSAGES[1], input=QUESTION),
        "- context draft<0",
    ),
    "drafts that read one input": (
        build_rows(SAMPLES[0], (SAMPLES[1], {"input": QUESTION}), SAMPLES[1], input=QUESTION, **MODEL),
        "- draft<0 draft<0 rewrite<2",
    ),
    "tagged pages that restore a text": (
        build_rows(*({"|MC0|": text} for text in (ARTICLE, ARTICLE.partition(" It should")[0], EDITED))),
        "draft rewrite<0 rewrite<1",
    ),
    "a summary": (build_rows(SUMMARY, input=ARTICLE), "- draft<0"),
    "a truncation": (build_rows(ARTICLE.partition(". ")[0], input=ARTICLE), "- rewrite<0"),
    "an extraction": (
        build_rows(
            {"days": 10, "months": 6, "use": "shrubs"},
            {"days": 10, "months": 5, "use": "shrubs"},
            input=ARTICLE,
        ),
        "- draft<0 rewrite<1",
    ),
    "a record reduced to one field": (build_rows({"seller": "Norda"}, input=INVOICE), "- rewrite<0"),
    "a record that loses its prose": (build_rows(INVOICE | {"terms": DRAFT}, INVOICE), "draft rewrite<0"),
    "an input record that loses its prose": (
        build_rows(INVOICE, input=INVOICE | {"terms": DRAFT}),
        "- rewrite<0",
    ),
    "a fragment that starts inside a word": (
        build_rows(f"{JOINED} {ARTICLE}", ARTICLE[-22:]),
        "draft rewrite<0",
    ),
    "a prefix that ends inside a word": (build_rows(ARTICLE, EDITED, "A comp"), "draft rewrite<0 rewrite<1"),
    "a heavy rewrite of a short text": (build_rows(DRAFT, REWORDED), "draft rewrite<0"),
    "a heavy rewrite of an answer": (
        build_rows((DRAFT, MODEL), (REWORDED, MODEL), input=QUESTION),
        "- draft<0 rewrite<1",
    ),
    "a heavy rewrite after a critique": (
        build_rows((DRAFT, MODEL), (CRITIQUE, MODEL), (REWORDED, MODEL), input=QUESTION),
        "- draft<0 auxiliary rewrite<1",
    ),
    "a heavy rewrite of a translation": (
        build_rows(GERMAN, GERMAN_REWORDED, input=ARTICLE),
        "- draft<0 rewrite<1",
    ),
    "an undeclared translation": (
        build_rows(GERMAN, GERMAN.replace("braucht", "benötigt"), input=ARTICLE),
        "- draft<0 rewrite<1",
    ),
    "a translation of a draft": (build_rows(ARTICLE, GERMAN), "draft rewrite<0"),
    "a failed translation, repaired": (
        build_rows((SECTIONS[0], {"may": ["translate"]}), ARTICLE, input=GERMAN),
        "- draft<0 rewrite<1",
    ),
    "a prompt in place of the input": (build_rows(PROMPT, input=ARTICLE), "- rewrite<0"),
    "a critique in place of the input": (build_rows(CRITIQUE, input=DRAFT), "- rewrite<0"),
    "a critique in place of the draft": (build_rows(DRAFT, CRITIQUE, input=QUESTION), "- draft<0 rewrite<1"),
    "a destroyed text that is passed on": (build_rows(ARTICLE, PROMPT, PROMPT), "draft rewrite<0 rewrite<1"),
    "an unrelated text": (build_rows(ARTICLE, SECTIONS[1]), "draft rewrite<0"),
    "a null answer": (build_rows(DRAFT, "N/A", input=QUESTION), "- draft<0 rewrite<1"),
    "a text loaded by a plain function": (
        build_rows(ARTICLE, (EDITED, MODEL), input="article 7"),
        "- draft<0 rewrite<1",
    ),
    "a tool that edits": (
        build_rows((ARTICLE, MODEL), (EDITED, {"role_hint": "context"})),
        "draft rewrite<0",
    ),
    "an unreadable step": (
        build_rows(EDITED, ("", {"unreadable": "truncated"}), ARTICLE, input=ARTICLE),
        "- rewrite<0 rewrite<1 rewrite",
    ),
    "an unreadable last step": (
        build_rows(EDITED, ("", {"unreadable": "truncated"}), input=ARTICLE),
        "- rewrite<0 rewrite<1 -<1",
    ),
    "Chinese": (
        build_rows(
            *(CHINESE[key] for key in ("passages", "draft", "critique", "revised")), input=CHINESE["question"]
        ),
        "- context draft<0 auxiliary rewrite<2",
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_roles_are_inferred_from_one_run(shape):
    rows, expected = SHAPES[shape]
    assert [describe_lineage(versions) for versions in link_runs(rows)] == [expected]


def test_a_rewrite_that_usually_fails_stays_a_rewrite():
    failing = build_rows(DRAFT, "Skipped", POLISHED, input=QUESTION)
    runs = link_runs(failing, failing, failing, build_rows(DRAFT, REVISED, POLISHED, input=QUESTION))
    assert describe_lineage(runs[0]) == "- draft<0 rewrite<1 rewrite<1"


def test_a_critique_that_usually_ends_the_run_stays_auxiliary():
    approved = build_rows(DRAFT, APPROVAL, input=QUESTION)
    runs = link_runs(*[approved] * 30, build_rows(DRAFT, CRITIQUE, REVISED, input=QUESTION))
    assert describe_lineage(runs[0]) == "- draft<0 auxiliary -<1"


def test_drafts_are_alternatives_when_each_is_chosen_on_some_runs():
    runs = link_runs(*(build_rows(*SAMPLES, chosen, input=QUESTION) for chosen in SAMPLES))
    assert [describe_lineage(versions) for versions in runs] == [
        f"- draft<0 draft<0 draft<0 rewrite<{position}" for position in (1, 2, 3)
    ]


def test_a_section_that_the_join_drops_is_in_the_version_that_it_derives_from():
    complete = build_rows(OUTLINE, *SECTIONS, JOINED, input=BRIEF)
    *_others, versions = link_runs(
        complete, complete, build_rows(OUTLINE, *SECTIONS, SECTIONS[0], input=BRIEF)
    )
    assert format_page_text(versions[versions[-1]["derives_from"]]["content"]) == JOINED


@pytest.mark.parametrize(
    ("output", "stored", "expected"),
    [
        (REVISED, {"corrected": {"s1": Role.CONTEXT}}, "- draft<0 context -<1"),
        ((REVISED, {"role": " Auxiliary"}), {}, "- draft<0 auxiliary -<1"),
        ((REVISED, {"role": "auxiliary"}), {"corrected": {"s1": Role.REWRITE}}, "- draft<0 rewrite<1"),
    ],
)
def test_declared_and_corrected_roles_are_followed(output, stored, expected):
    [versions] = link_runs(build_rows(DRAFT, output, input=QUESTION), **stored)
    assert describe_lineage(versions) == expected


def test_an_unknown_role_is_an_input_error():
    with pytest.raises(InputError, match=r"role.*'draft', 'rewrite', 'context', 'auxiliary'"):
        link_runs(build_rows(DRAFT, role="critic"))


@pytest.mark.parametrize(
    "outputs",
    [
        [DRAFT, {"answer": DRAFT, "sources": ["rules", "fares"], "confidence": 0.9}],
        [{"text": DRAFT}, DRAFT],
        [{"text": DRAFT, "tokens": 40}, {"text": DRAFT, "tokens": 40}, {"data": {"reply": DRAFT}}],
        [DRAFT, {"answer": DRAFT, "documents": [*PASSAGES, ARTICLE]}],
        [{"total": 14, "currency": "EUR"}, {"result": {"total": 14, "currency": "EUR"}, "status": "ok"}],
    ],
)
def test_an_envelope_is_no_edit(outputs):
    [[first, *others]] = link_runs(build_rows(*outputs))
    assert [(version["role"], version["content"]) for version in others] == [
        ("rewrite", first["content"])
    ] * len(others)


@pytest.mark.parametrize(
    "template", ["{}", "Improve this: {}", "You are an editor.\n\n{}\n\nReply with nothing else."]
)
class TestStepInput:
    def test_content_that_changed_between_steps_is_a_version_of_its_own(self, template):
        changed = ARTICLE.replace("10 days", "20 days")
        [versions] = link_runs(build_rows(ARTICLE, (changed, {"input": template.format(changed)})))
        assert describe_lineage(versions) == "draft -<0 rewrite<1"
        assert versions[1]["content"] == {"|MC0|": changed}

    def test_the_last_output_is_no_change(self, template):
        [versions] = link_runs(build_rows(ARTICLE, (EDITED, {"input": template.format(ARTICLE)})))
        assert describe_lineage(versions) == "draft rewrite<0"

    def test_an_earlier_output_is_the_parent(self, template):
        branch = (ARTICLE.replace("dark", "black"), {"input": template.format(ARTICLE)})
        [versions] = link_runs(build_rows(ARTICLE, EDITED, branch))
        assert describe_lineage(versions) == "draft rewrite<0 rewrite<0"


@pytest.mark.parametrize(
    "step_input", [PROMPT, ARTICLE[:150], {"temperature": 0.2}, {"text": ARTICLE, "tone": "warm"}]
)
def test_an_input_that_is_not_other_content_is_no_change(step_input):
    [versions] = link_runs(build_rows(ARTICLE, (EDITED, {"input": step_input})))
    assert describe_lineage(versions) == "draft rewrite<0"


def test_the_language_of_a_side_step_is_not_that_of_the_content():
    rows = build_rows(
        GERMAN, (CRITIQUE, {"language": "en"}), GERMAN.replace("braucht", "benötigt"), language="de"
    )
    [versions] = link_runs(rows)
    assert [(version["role"], version["language"], version["may"]) for version in versions[1:]] == [
        ("auxiliary", "en", []),
        ("rewrite", "", []),
    ]


def test_keys_are_read_in_any_case():
    row = {
        "project": "p0",
        "STEP": "Edit",
        "Input": ARTICLE,
        "Output": EDITED,
        "Usage": {"InputTokens": 7},
        "Goal": "Be formal",
    }
    [versions] = link_runs([row])
    assert describe_lineage(versions) == "- rewrite<0"
    assert (versions[1]["input_tokens"], versions[1]["goal"]) == (7, "Be formal")


def test_the_run_key_separates_interleaved_runs():
    first, second = build_rows(ARTICLE, EDITED), build_rows(DRAFT, REVISED)
    rows = [row | {"run": run} for pair in zip(first, second, strict=True) for run, row in enumerate(pair)]
    assert [versions[-1]["content"] for versions in link_runs(rows)] == [
        {"|MC0|": EDITED},
        {"|MC0|": REVISED},
    ]
