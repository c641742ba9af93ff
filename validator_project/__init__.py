"""The site: settings, URLs, accounts, and the commands that run it."""
