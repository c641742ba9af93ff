"""Account pages: login, passwords and API tokens."""

from typing import cast

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views as auth
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from validations.access import get_request_user, open_to_viewers
from validations.domain.digest import compute_digest
from validator_project.models import Token

MAX_STORED_FORM_DIGESTS = 20
TOKEN_ALREADY_CREATED_MESSAGE = _(
    "This token was already created. If you did not copy it, revoke it and create another."
)


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What is it for?"), max_length=100)


class RevokeTokensMixin:
    """Deletes the user's API tokens on a password reset, since the old password may have created them."""

    user: User

    def save(self, commit: bool = True) -> User:
        Token.objects.filter(user=self.user).delete()
        return cast(User, super().save(commit))  # type: ignore[misc]


class ResetByEmailForm(RevokeTokensMixin, SetPasswordForm):  # type: ignore[type-arg]
    pass


@open_to_viewers
@never_cache
def show_account(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        if _is_duplicate_submission(request):
            messages.info(request, TOKEN_ALREADY_CREATED_MESSAGE)
            return redirect("account")
        secret, form = (
            Token.objects.issue_token(get_request_user(request), form.cleaned_data["name"]),
            TokenForm(),
        )
    tokens = Token.objects.filter(user=get_request_user(request))
    return render(request, "accounts/account.html", {"form": form, "secret": secret, "tokens": tokens})


def _is_duplicate_submission(request: HttpRequest) -> bool:
    """Record the submission, and return True if the session has already sent it.

    The masked CSRF token differs on each render of the form, but is unchanged when a reload resubmits it.
    """
    form_digest = compute_digest(request.POST.get("csrfmiddlewaretoken"), request.POST["name"])
    previous_digests = request.session.get("token_forms", [])
    request.session["token_forms"] = [*previous_digests[-MAX_STORED_FORM_DIGESTS:], form_digest]
    return form_digest in previous_digests


@open_to_viewers
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    Token.objects.filter(user=get_request_user(request), pk=pk).delete()
    return redirect("account")


FORM_TEMPLATE, NOTICE_TEMPLATE = "accounts/password.html", "accounts/notice.html"
PASSWORD_CHANGED_CONTEXT = {"notice": _("Your password was changed.")}
PASSWORD_RESET_CONTEXT = {"notice": _("Your password was changed, and your API tokens were revoked.")}
RESET_LINK_SENT_CONTEXT = {"notice": _("If an account has this address, a link is on its way to it.")}

urlpatterns = [
    path("", show_account, name="account"),
    path("tokens/<int:pk>/revoke/", revoke_token, name="revoke-token"),
    path("login/", auth.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", open_to_viewers(auth.LogoutView.as_view()), name="logout"),
    path(
        "password/",
        open_to_viewers(auth.PasswordChangeView.as_view(template_name=FORM_TEMPLATE)),
        name="password_change",
    ),
    path(
        "password/done/",
        auth.PasswordChangeDoneView.as_view(
            template_name=NOTICE_TEMPLATE, extra_context=PASSWORD_CHANGED_CONTEXT
        ),
        name="password_change_done",
    ),
    path(
        "reset/",
        auth.PasswordResetView.as_view(
            template_name=FORM_TEMPLATE, extra_context={"no_email": not settings.EMAIL_ENABLED}
        ),
        name="password_reset",
    ),
    path(
        "reset/sent/",
        auth.PasswordResetDoneView.as_view(
            template_name=NOTICE_TEMPLATE, extra_context=RESET_LINK_SENT_CONTEXT
        ),
        name="password_reset_done",
    ),
    path(
        "reset/<uidb64>/<token>/",
        auth.PasswordResetConfirmView.as_view(template_name=FORM_TEMPLATE, form_class=ResetByEmailForm),
        name="password_reset_confirm",
    ),
    path(
        "reset/done/",
        auth.PasswordResetCompleteView.as_view(
            template_name=NOTICE_TEMPLATE, extra_context=PASSWORD_RESET_CONTEXT
        ),
        name="password_reset_complete",
    ),
]
