"""Incidents, and the messages that announce them."""
