from zlib import crc32

from swarmrig import HEADINGS, Agent, Decision, Packet


class Chatter(Agent):
    """Broadcasts the tick, its age and a checksum of all that it has sensed, so that the digest covers that."""

    age = memory = 0

    def step(self, observation, inbox):
        self.age += 1
        self.memory = crc32(repr((observation, list(inbox))).encode(), self.memory)
        roams = self.briefing.params.get("roam") and observation.safe_moves
        move = observation.safe_moves[self.memory % len(observation.safe_moves)] if roams else None
        return Decision(move, [Packet(bytes([observation.tick, self.age]) + self.memory.to_bytes(4))])


class Reckless(Agent):
    def step(self, observation, inbox):
        rng, nodes = self.briefing.rng, self.briefing.mission.nodes
        send = [
            Packet(rng.randbytes(rng.randint(0, 9)), rng.choice([None, None, *nodes])) for _ in range(rng.randint(0, 3))
        ]
        return Decision(rng.choice([None, *HEADINGS, *observation.safe_moves * 3]), send)


class Sounder(Agent):
    """Adds up the strengths that it hears, and sends the sum on, so that the digest depends on each."""

    total_dbm = 0.0

    def step(self, observation, inbox):
        self.total_dbm += sum(frame.rssi_dbm for frame in inbox)
        send = [Packet(b"%f" % self.total_dbm), Packet(b"", "ground")][: 1 + observation.tick % 3 // 2]
        return Decision(send=send, metrics={"total_dbm": self.total_dbm})
