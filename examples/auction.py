"""An auction over the built-in gossip: each vehicle bids its distance for one area, and the lowest bid takes it.

swarmrig run --set strategy=examples/auction.py:Auction
"""

from swarmrig import Agent, Decision, Gossip


class Auction(Agent):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.gossip = Gossip(briefing)

    def step(self, observation, inbox):
        gossip, chart = self.gossip, self.gossip.chart
        gossip.listen(observation, inbox)
        if observation.on_area:
            chart.visit(observation.cell)

        rivals = self.rival_bids()
        offers = sorted((round(chart.navigator.distance(observation, area)), area) for area in chart.open_areas())
        for price, area in offers:
            if area not in rivals or (price, gossip.peers.me) < rivals[area]:
                gossip.post([area, price])
                move = chart.navigator.next_move(observation, area)
                return Decision(move, gossip.speak(observation, move, [area]))
        gossip.post(None)  # outbid everywhere, so withdraw and hold
        return Decision(None, gossip.speak(observation))

    def rival_bids(self):
        """The best bid for each area. A teammate's lapses when it has been silent for too long to be trusted."""
        peers, best = self.gossip.peers, {}
        for node, bulletin in self.gossip.bulletins().items():
            if node != peers.me and bulletin.value:
                area, price = bulletin.value
                if peers.now - bulletin.tick <= price + peers.timeout:
                    best[area] = min((price, node), best.get(area, (price, node)))
        return best
