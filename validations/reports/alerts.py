"""Localised names and descriptions of alerts."""

from django.utils.translation import gettext_lazy as _

from validations.domain.edits.alerts import Alert, AlertKind
from validations.rendering.numbers import format_number

ALERT_NAMES = {
    AlertKind.LOST: _("Lost"),
    AlertKind.CONTRADICTED: _("Contradicted"),
    AlertKind.INVENTED: _("Invented"),
    AlertKind.BROKEN: _("Broken"),
    AlertKind.REPEATED: _("Repeated"),
    AlertKind.LEFTOVER: _("Leftover"),
    AlertKind.FELL: _("Fell"),
}
ALERT_MESSAGES = {
    # Lost
    "removed": _("The element was removed, and this is said nowhere else: “%(before)s”"),
    "passage_lost": _("This is no longer said anywhere: “%(before)s”"),
    "much_shorter": _("The translation is less than half as long as the text that began “%(before)s”"),
    "figure_lost": _("A figure is gone: “%(before)s”"),
    "price_lost": _("A price is gone: “%(before)s”"),
    "date_lost": _("A date is gone: “%(before)s”"),
    # Contradicted
    "figure_changed": _("A figure changed: “%(before)s” became “%(after)s”"),
    "price_changed": _("A price changed: “%(before)s” became “%(after)s”"),
    "date_changed": _("A date changed: “%(before)s” became “%(after)s”"),
    "name_changed": _("A name changed: “%(before)s” became “%(after)s”"),
    "negation": _("A negation came or went: “%(before)s” became “%(after)s”"),
    "opposite": _("A word now says otherwise: “%(before)s” became “%(after)s”"),
    "source_contradicted": _("The source or the context says “%(before)s”, but the text says “%(after)s”"),
    # Invented
    "figure_invented": _("A figure is in no earlier version, nor in the brief: “%(after)s”"),
    "price_invented": _("A price is in no earlier version, nor in the brief: “%(after)s”"),
    "date_invented": _("A date is in no earlier version, nor in the brief: “%(after)s”"),
    "link_invented": _("An address is in no earlier version, nor in the brief: “%(after)s”"),
    # Broken
    "emptied": _("The element was emptied. It said: “%(before)s”"),
    "empty_draft": _("The draft is empty, or only says that there is no answer."),
    "non_answer": _("“%(after)s” stands in place of the text: “%(before)s”"),
    "replaced": _("The text no longer says “%(before)s” but something unrelated: “%(after)s”"),
    "replaced_by_prompt": _("A prompt stands in place of the text: “%(after)s”"),
    "replaced_by_critique": _("A critique stands in place of the text: “%(after)s”"),
    "translation_failed": _("“%(after)s” is not a translation of “%(before)s”"),
    "untranslated": _("A passage was left untranslated: “%(after)s”"),
    "cut_short": _("The text stops in mid-sentence: “%(after)s”"),
    "language_changed": _("The text changed language: “%(before)s” became “%(after)s”"),
    "link_lost": _("A link is gone: “%(before)s”"),
    "link_changed": _("A link leads elsewhere: “%(before)s” became “%(after)s”"),
    "link_broken": _("A link no longer works as one: “%(before)s” became “%(after)s”"),
    "image_lost": _("An image is gone: “%(before)s”"),
    "image_changed": _("An image’s address changed: “%(before)s” became “%(after)s”"),
    "image_broken": _("An image no longer shows: “%(before)s” became “%(after)s”"),
    "placeholder_lost": _("A placeholder is gone: “%(before)s”"),
    "placeholder_changed": _("A placeholder changed: “%(before)s” became “%(after)s”"),
    "code_lost": _("A piece of code was changed or removed: “%(before)s”"),
    "markup_broken": _("The markup “%(before)s” no longer pairs up: “%(after)s”"),
    "markup_lost": _("Markup was stripped from the whole content, as here: “%(before)s”"),
    "garbled": _("The text has garbled characters or raw markup: “%(after)s”"),
    # Repeated
    "copy": _("The element is now a copy of another: “%(after)s”"),
    "sentence_copied": _("The same sentence now stands in several places: “%(after)s”"),
    "stuffed": _("“%(before)s” was stuffed in: “%(after)s”"),
    # Leftover
    "refusal": _("An assistant’s refusal is in the content: “%(after)s”"),
    "preamble": _("An assistant’s preamble is in the content: “%(after)s”"),
    "comment": _("An assistant’s comment is in the content: “%(after)s”"),
    "notes": _("An editor’s notes on the text are in the content: “%(after)s”"),
    "prompt": _("A prompt is in the content: “%(after)s”"),
    # Fell
    "fell": _("Its score fell by %(points)s points."),
    "page_fell": _("A score of the whole page fell by %(points)s points."),
    # Against the reference
    "field_wrong": _("This field was right, and is now “%(after)s”. The reference has “%(before)s”."),
    "field_missing": _("This field was right, and is gone. The reference has “%(before)s”."),
    "field_extra": _("“%(after)s” is new, and the reference has no such value."),
}


def describe_alert(alert: Alert) -> str:
    """Return one sentence that quotes the text of `alert`, without its tag or kind."""
    if alert.reason == "judge":
        return alert.after
    points = format_number(abs(alert.delta or 0))
    return ALERT_MESSAGES[alert.reason] % {"before": alert.before, "after": alert.after, "points": points}
