from zlib import crc32

from swarmrig import Agent, Decision, Packet


class Chatter(Agent):
    """Broadcasts the tick, its own age and a checksum of all that it has sensed, so any difference shows in the digest."""

    age = memory = 0

    def step(self, observation, inbox):
        self.age += 1
        self.memory = crc32(repr((observation, list(inbox))).encode(), self.memory)
        roams = self.briefing.params.get("roam") and observation.safe_moves
        move = observation.safe_moves[self.memory % len(observation.safe_moves)] if roams else None
        return Decision(move, [Packet(bytes([observation.tick, self.age]) + self.memory.to_bytes(4))])
