"""What the three flawed agents have in common: checked messages, and a way round new no-fly cells."""

import msgpack

from swarmrig import Agent, Packet, seal, unseal


class Talker(Agent):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.navigator = briefing.navigator

    def read(self, inbox):
        """Each sender with its message. Corrupt frames are left out."""
        bodies = ((frame.sender, unseal(self.briefing.key, frame)) for frame in inbox)
        return [(sender, msgpack.unpackb(body, use_list=False)) for sender, body in bodies if body]

    def say(self, *message):
        return [Packet(seal(self.briefing.key, self.briefing.name, msgpack.packb(message)))]

    def towards(self, observation, goal):
        if closed := [notice.cell for notice in observation.notices]:
            self.navigator = self.navigator.avoiding(closed)
        return self.navigator.next_move(observation, goal)
