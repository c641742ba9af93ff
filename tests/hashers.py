from django.contrib.auth.hashers import PBKDF2PasswordHasher


class SingleIterationHasher(PBKDF2PasswordHasher):
    """The production algorithm with one iteration, so that a real server accepts test users' passwords."""

    iterations = 1
