"""Messages about agreement and rating imports, for pages and the CLI."""

from django.utils.translation import gettext as _

from evaluations.models.review import Agreement
from evaluations.reviews.correlation import MIN_ELEMENTS, MIN_TEXTS, AgreementMetrics
from evaluations.reviews.imports import ImportPlan
from validations.billing.quotes import format_price_range
from validations.domain.stored_json import load_stored
from validations.judging.judges import get_judge
from validations.rendering.numbers import NO_VALUE, format_number
from validations.reports.messages import get_judge_label

STRONG_CORRELATION, MODERATE_CORRELATION = 0.6, 0.3


def has_enough_reviews(agreement: Agreement) -> bool:
    return load_stored(AgreementMetrics, agreement.figures).error is not None


def describe_agreement_level(agreement: Agreement) -> str:
    """Return a label based on the correlation's interval, so that a small sample cannot overstate agreement."""
    metrics = load_stored(AgreementMetrics, agreement.figures)
    if agreement.texts < MIN_TEXTS:
        return _("Unchecked: %(count)d of %(needed)d texts") % {"count": agreement.texts, "needed": MIN_TEXTS}
    if metrics.error is None:
        return _("Unchecked: fewer than %(needed)d different elements") % {"needed": MIN_ELEMENTS}
    if metrics.spearman_low is None or metrics.spearman_high is None:
        return _("The scores are too alike to rank")
    if metrics.spearman_low >= STRONG_CORRELATION:
        return _("Follows people closely")
    if metrics.spearman_low >= MODERATE_CORRELATION:
        return _("Follows people in part")
    return (
        _("Does not follow people well")
        if metrics.spearman_high < MODERATE_CORRELATION
        else _("Not settled yet")
    )


def format_correlation(agreement: Agreement) -> str:
    metrics = load_stored(AgreementMetrics, agreement.figures)
    return _format_with_interval(metrics.spearman, metrics.spearman_low, metrics.spearman_high, 2)


def format_mean_error(agreement: Agreement) -> str:
    metrics = load_stored(AgreementMetrics, agreement.figures)
    return _format_with_interval(metrics.error, metrics.error_low, metrics.error_high, 1)


def _format_with_interval(value: float | None, low: float | None, high: float | None, decimals: int) -> str:
    if value is None:
        return NO_VALUE
    formatted = [format_number(number, decimals).replace("-", "−") for number in (value, low, high)]
    return _("%(value)s (%(low)s to %(high)s)") % dict(zip(("value", "low", "high"), formatted, strict=True))


def format_judge_name(agreement: Agreement) -> str:
    name = get_judge_label(agreement.judge)
    if agreement.revision == get_judge(agreement.judge).revision:
        return name
    return _("%(judge)s, earlier revision %(revision)s") % {"judge": name, "revision": agreement.revision}


def describe_agreement(agreement: Agreement) -> str:
    line = _("%(criterion)s: rank correlation %(rho)s, mean error %(error)s, texts %(texts)d. %(reading)s.")
    return line % {
        "criterion": agreement.rubric.name,
        "rho": format_correlation(agreement),
        "error": format_mean_error(agreement),
        "texts": agreement.texts,
        "reading": describe_agreement_level(agreement),
    }


def describe_plan(plan: ImportPlan) -> list[str]:
    ratings = plan.ratings
    languages = ", ".join(sorted({subject.language for subject, _criterion in ratings.scores}))
    return [
        _(
            "Rows read: %(rows)d, on a scale from %(low)g to %(high)g. Left out for having no score: %(blank)d."
        )
        % {"rows": ratings.row_count, "blank": ratings.blank_row_count, **vars(ratings.scale)},
        _("Language of the texts: %(languages)s.") % {"languages": languages},
        _("New ratings: %(new)d. Replacing an earlier one: %(changed)d. Already imported: %(known)d.")
        % {"new": plan.new_count, "changed": plan.changed_count, "known": plan.unchanged_count},
    ]


def describe_price(plan: ImportPlan) -> str:
    details = {"calls": plan.estimate.calls, "usd": format_price_range(plan.estimate)}
    return _("Calls: %(calls)d. Estimated cost: %(usd)s.") % details
