from typing import Any

from django.db import migrations


def copy_flags(apps: Any, _editor: Any) -> None:
    sign_offs = apps.get_model("evaluations", "SignOff").objects.order_by("pk")
    latest = {sign_off.job_id: sign_off for sign_off in sign_offs}
    jobs = apps.get_model("validations", "Job").objects
    for job_id, sign_off in latest.items():
        if sign_off.decision == "flagged":
            jobs.filter(pk=job_id).update(flag=sign_off.comment)


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0001_initial"), ("validations", "0002_job_flag")]

    operations = [migrations.RunPython(copy_flags, migrations.RunPython.noop)]
