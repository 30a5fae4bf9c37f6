"""A node's MQTT and ZeroMQ ends, and its main loop."""
