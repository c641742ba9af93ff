"""Human review, and each judge's agreement with it."""
