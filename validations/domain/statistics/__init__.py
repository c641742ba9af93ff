"""Standard statistical tests. Each claim of a report rests on one of them."""

ALPHA = 0.05  # the probability of any false claim in one report
