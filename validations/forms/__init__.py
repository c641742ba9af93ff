"""The portal's forms."""

import django_stubs_ext

django_stubs_ext.monkeypatch()  # makes ModelChoiceField subscriptable before any form module loads
