"""Google Sheets integration."""
