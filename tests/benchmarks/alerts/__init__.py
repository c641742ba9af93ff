"""How often the free checks stop a harmful step, and a harmless one. See docs/alerts.md."""
