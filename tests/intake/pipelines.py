"""Step outputs for pipelines of several shapes, and the versions that are stored for them."""

from validations.intake.recorded import parse_runs_from_rows
from validations.intake.recorded.lineage import build_version_fields, infer_roles

QUESTION = "Can I take my bicycle on the night train to Vienna, and what does it cost?"
PLAN = "1. Search the rules for bicycles.\n2. Find the fare.\n3. Reply briefly and politely."
PASSAGES = [
    "Luggage rules: bicycles travel in carriage 12 of night services, by reservation only.",
    "Fares: a bicycle reservation is 14 euros each way. Tandems and cargo bikes are refused.",
    "Reservations close 48 hours before departure, online and at ticket offices.",
]
DRAFT = (
    "Yes, you can basically take your bicycle on the night train, where it travels in carriage 12. "
    "You need a reservation, which costs 14 euros each way. Book it at least 48 hours before departure."
)
CRITIQUE = (
    "The answer is correct, but the first sentence is too wordy. Remove the filler and keep the figures."
)
APPROVAL = "The answer is clear. No further changes are needed."
REVISED = DRAFT.replace("basically ", "")
POLISHED = REVISED.replace("Book it", "Please book it")
REWORDED = (
    "Good news: bikes are welcome on board. Head for carriage 12, and pay 41 euros per direction "
    "to hold a space. Sales stop 48 hours ahead, so plan early."
)
SAMPLES = [
    DRAFT,
    "Bicycles are welcome on night services to Vienna if reserved. The fare is 14 euros one way, "
    "and sales stop 48 hours ahead. Look for carriage 12 when boarding.",
    "Reserve a space 48 hours ahead or earlier, pay 14 euros per direction, then load your bicycle "
    "into carriage 12. Vienna night trains refuse tandems, though.",
]
ARTICLE = (
    "A compost heap needs brown material, such as dry leaves, and green material, such as peelings. "
    "Turn the heap every 10 days so that air reaches its centre. It should feel as damp as a wrung sponge. "
    "After 6 months the compost is dark and crumbly, and can be spread around shrubs or dug into vegetable beds."
)
EDITED = ARTICLE.replace("needs", "requires")
SUMMARY = "Mix dry leaves with peelings, keep the heap damp and aired, and spread it after 6 months."
GERMAN = (
    "Ein Komposthaufen braucht braunes Material wie trockenes Laub und grünes Material wie Schalen. "
    "Wenden Sie den Haufen alle 10 Tage, damit Luft in die Mitte gelangt. Er sollte sich feucht anfühlen. "
    "Nach 6 Monaten ist der Kompost dunkel und krümelig und kann um Sträucher verteilt werden."
)
GERMAN_REWORDED = (
    "Mischen Sie dürre Blätter mit Küchenresten. Regelmäßiges Umsetzen, etwa dreimal monatlich, belüftet alles; "
    "die Masse darf nie austrocknen. Ein halbes Jahr später liegt lockere Erde für Büsche und Beete bereit."
)
INVOICE = {"seller": "Norda", "total": 310, "currency": "EUR", "tax": 62, "date": "2026-02-03"}
BRIEF = "A guide to keeping hens"
OUTLINE = "Housing for hens\nFeeding\nCollecting eggs"
SECTIONS = [
    "Hens need a dry coop with a perch, and a run that foxes cannot dig under. Clean the floor weekly.",
    "Give each bird about 120 grams of pellets daily, with fresh water. Grit helps them digest grain.",
    "Collect eggs every morning, before they are soiled or pecked. They keep for 3 weeks somewhere cool.",
]
PROMPT = "Rewrite the following text in a warmer tone."


def build_rows(*steps, project="p0", **first_row_fields):
    """Build a row for each of `steps`: an output, or (output, other fields). Default step names are s0, s1…"""
    rows = []
    for index, step in enumerate(steps):
        output, fields = step if isinstance(step, tuple) else (step, {})
        rows.append({"project": project, "step": f"s{index}", "output": output, **fields})
    rows[0] |= first_row_fields
    return rows


def link_runs(*row_lists, corrected=None):
    """Return the version fields of each run, with roles inferred from all of them."""
    rows = [row | {"project": f"p{index}"} for index, rows in enumerate(row_lists) for row in rows]
    runs = parse_runs_from_rows(rows)
    roles = infer_roles(runs, corrected or {})
    return [build_version_fields(run, roles) for run in runs]


def describe_lineage(versions):
    """Return "- draft<0 rewrite<1": each version's role, or "-", and the position that it derives from."""
    return " ".join(
        (version["role"] or "-") + ("" if version["derives_from"] is None else f"<{version['derives_from']}")
        for version in versions
    )
