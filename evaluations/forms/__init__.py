"""The forms of campaigns, imports, studies and variants."""
