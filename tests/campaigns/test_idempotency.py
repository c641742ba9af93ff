from evaluations.campaigns.importing import WorkflowOutputs, import_outputs, import_references
from evaluations.models import Campaign
from tests.campaigns import run_campaign


def test_scoring_again_under_one_idempotency_key_makes_one_campaign(api):
    import_references({"p": {"total": 1}}, "references")
    import_outputs([WorkflowOutputs("a", {"p": {"total": 1}}, "outputs")])
    url = f"/api/campaigns/{run_campaign('a', criterion='reference').campaign.uuid}/again"
    first, same, other = (api.post(url, headers={"Idempotency-Key": key}).json()["uuid"] for key in "aab")
    assert same == first
    assert other != first
    assert Campaign.objects.count() == 3
