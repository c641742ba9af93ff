"""Gives the campaigns of 0.1.0 the rows that later ones store: each project's sample, or a Matching."""

from collections import Counter
from typing import Any

from django.db import migrations

from validations.domain.content.tags import Kind, classify_tag, extract_texts, get_question_key, is_paragraph

# By preset: the maximum numbers of titles, paragraphs and FAQ pairs in 0.1.0. Any other preset has no limit.
SAMPLE_LIMITS = {"standard": (None, 4, 2), "economy": (3, 2, 1)}


def select_first_keys(keys: list[str], preset: str) -> list[str]:
    """Return the sample that 0.1.0 took from `keys`: the first elements of each kind."""
    title_limit, paragraph_limit, faq_limit = SAMPLE_LIMITS.get(preset, (None, None, None))
    titles, texts, faqs = ([key for key in keys if classify_tag(key) is kind] for kind in Kind)
    texts.sort(key=lambda key: not is_paragraph(key))
    faq_groups: dict[str, list[str]] = {}
    for key in faqs:
        faq_groups.setdefault(get_question_key(key) or key, []).append(key)
    selected = {*titles[:title_limit], *texts[:paragraph_limit]}
    selected.update(*sorted(faq_groups.values(), key=lambda group: len(group) < 2)[:faq_limit])
    return [key for key in keys if key in selected]


def store_samples(apps: Any, schema_editor: Any) -> None:
    """A run's latest version stands in for its output, since a run fixes its tags before it is judged."""
    versions = apps.get_model("validations", "Version").objects.order_by("-position")
    for campaign in apps.get_model("evaluations", "Campaign").objects.filter(
        samples_from_top=True, criterion="judge"
    ):
        for project in campaign.projects.all():
            entries = campaign.entries.filter(project=project.project_id).order_by("validation")
            key_counts: Counter[str] = Counter()
            for entry in entries.exclude(validation=None).select_related("validation"):
                if not entry.awaited or entry.validation.samples.exists():
                    key_counts.update(
                        list(extract_texts(versions.filter(validation=entry.validation)[0].content))
                    )
            max_count = max(key_counts.values(), default=0)
            shared_keys = [key for key, count in key_counts.items() if count == max_count]
            project.sample = select_first_keys(shared_keys, campaign.preset) or None
            project.save(update_fields=["sample"])


def store_matchings(apps: Any, schema_editor: Any) -> None:
    """A scored campaign keeps its scores. An unfinished one starts again, for free, under one set of rules."""
    matchings = apps.get_model("evaluations", "Matching").objects
    campaigns = apps.get_model("evaluations", "Campaign").objects.filter(criterion="reference")
    for campaign in campaigns.exclude(pk__in=matchings.values("campaign")):
        if campaign.status in ("completed", "partial"):
            matchings.create(campaign=campaign, outputs={str(pk): {} for pk, _name in campaign.workflows})
        else:
            campaign.entries.update(score=None, error="", breakdown=None)


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0029_frozenproject_sample")]

    operations = [
        migrations.RunPython(store_samples, migrations.RunPython.noop),
        migrations.RunPython(store_matchings, migrations.RunPython.noop),
    ]
