"""A node's MQTT and ZeroMQ ends."""
