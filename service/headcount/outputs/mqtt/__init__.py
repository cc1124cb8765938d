"""Publishes counts and events to an MQTT broker."""
