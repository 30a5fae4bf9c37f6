"""An agent whose belief, frames and words are all known in advance, and some of them hostile."""

from swarmrig import Agent, Decision, Packet

MARKUP = '</script><img src="x.png" onerror="document.title=1">'
FORMULA = "=1+2"


class Talker(Agent):
    """Wanders at random, and never learns that any area was visited."""

    def __init__(self, briefing):
        super().__init__(briefing)
        self.peers = {}

    def step(self, observation, inbox):
        for sender, (x, y, tick) in inbox:
            self.peers[sender] = (x - 3, y - 3, tick)
        x, y = observation.cell
        move = self.briefing.rng.choice(observation.safe_moves)
        return Decision(move, [Packet(bytes([x + 3, y + 3, observation.tick % 256]))])

    def belief(self):
        areas = self.briefing.mission.areas
        return {"open_areas": areas, "peers": self.peers, "following": FORMULA, "note": MARKUP, "route": "no list"}

    def describe(self, payload):
        return f"@beacon {payload[2]} {MARKUP}"
