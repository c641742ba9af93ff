"""Databases as released versions stored them, each with the reports that it gave. Never edit or replace one."""
