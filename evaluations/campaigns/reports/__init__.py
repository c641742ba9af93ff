"""One report object for a campaign, and its formats."""
