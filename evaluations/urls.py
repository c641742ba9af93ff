"""URL patterns for studies, variants, campaigns and reviews."""

from django.urls import URLPattern, URLResolver, include, path

from evaluations.models import Study, Variant
from evaluations.views import (
    alert_marks,
    campaign_fields,
    campaign_gate,
    campaign_report,
    campaigns,
    imports,
    review_agreement,
    review_queue,
    review_sign_off,
    roles,
    studies,
    study_launch,
    variant_launch,
    variants,
)
from validations.views.exports import export_report

study_patterns = [
    path("", studies.show_study, name="study"),
    path("export.<slug:extension>", export_report, {"model": Study}, name="study-export"),
    path("alerts/", studies.show_alerts, name="study-alerts"),
    path("delete/", studies.delete_study, name="study-delete"),
    path("roles/", roles.correct_study_roles, name="study-roles"),
    path("steps/<int:position>/try/", variant_launch.try_step, name="try-step"),
    path("compare/", variant_launch.compare_studies, name="compare-studies"),
]

variant_patterns = [
    path("", variants.show_variant, name="variant"),
    path("export.<slug:extension>", export_report, {"model": Variant}, name="variant-export"),
    path("projects/<int:pk>/", variants.show_trial, name="trial"),
    path("save/", variants.save_as_revision, name="variant-save"),
    path("try/", variant_launch.try_suggestion, name="try-suggestion"),
    path("delete/", variants.delete_variant, name="variant-delete"),
]

study_section_patterns: list[URLPattern | URLResolver] = [
    path("", studies.list_studies, name="studies"),
    path("new/", study_launch.create_study, name="new-study"),
    path("new/recorded/", study_launch.create_study, {"source": "recorded"}, name="new-recorded-study"),
    path("new/stored/", study_launch.create_study, {"source": "stored"}, name="new-stored-study"),
    path("example/", study_launch.open_example_study, name="example-study"),
    path("<uuid:uuid>/", include(study_patterns)),
    path("variants/<uuid:uuid>/", include(variant_patterns)),
]

campaign_patterns = [
    path("", campaign_report.show_campaign, name="campaign"),
    path("fields/", campaign_fields.show_fields, name="campaign-fields"),
    path("entries/<int:pk>/", campaign_fields.show_entry, name="campaign-entry"),
    path("export.<slug:extension>", campaign_report.export_campaign, name="campaign-export"),
    path("again/", campaigns.rescore_campaign, name="campaign-again"),
    path("accept-gaps/", campaigns.accept_gaps, name="campaign-accept"),
    path("delete/", campaigns.delete_campaign, name="campaign-delete"),
]

urlpatterns = [
    path("studies/", include(study_section_patterns)),
    path("campaigns/", campaigns.list_campaigns, name="campaigns"),
    path("campaigns/coverage/", campaign_gate.show_coverage, name="coverage"),
    path("campaigns/new/", campaign_gate.create_campaign, name="new-campaign"),
    path("campaigns/ab-test/", campaign_gate.create_campaign, {"ab_test": True}, name="ab-test"),
    path("campaigns/import/", imports.upload_import, name="import-scores"),
    path(
        "campaigns/import/references/",
        imports.upload_import,
        {"kind": "references"},
        name="import-references",
    ),
    path("campaigns/import/outputs/", imports.upload_import, {"kind": "outputs"}, name="import-outputs"),
    path("campaigns/import/<int:pk>/undo/", imports.confirm_undo_import, name="undo-import"),
    path("campaigns/<uuid:uuid>/", include(campaign_patterns)),
    path("reviews/", review_queue.show_queue, name="reviews"),
    path("reviews/<int:pk>/", review_queue.show_review, name="review"),
    path("reviews/agreement/", review_agreement.show_agreements, name="agreements"),
    path("reviews/agreement/<int:pk>/", review_agreement.show_agreement, name="agreement"),
    path("reviews/ratings/", review_agreement.upload_ratings, name="import-ratings"),
    path("reviews/ratings/<uuid:uuid>/", review_agreement.show_ratings, name="ratings"),
    path("reviews/ratings/<uuid:uuid>/delete/", review_agreement.delete_ratings, name="delete-ratings"),
    path("validations/<uuid:uuid>/alerts/mark/", alert_marks.submit_alert_mark, name="mark-alert"),
    path("validations/<uuid:uuid>/roles/", roles.correct_run_roles, name="run-roles"),
    path("jobs/<uuid:uuid>/sign-off/", review_sign_off.handle_sign_off, name="sign-off"),
]
