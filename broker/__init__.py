"""The radio and its brokers: channel models, the radio process and the MQTT broker that carries it."""
