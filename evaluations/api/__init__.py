"""The API of campaigns, imports, studies and variants."""
