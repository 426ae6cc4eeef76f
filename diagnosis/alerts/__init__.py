"""Tells people about findings and silent services, through Apprise."""
