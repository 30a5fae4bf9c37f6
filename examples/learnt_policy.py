"""Train a linear policy in the PettingZoo environment by the cross-entropy method, then fly it as real processes.

python examples/learnt_policy.py        (needs the pettingzoo extra)
"""

import numpy as np

import swarmrig
from swarmrig import PolicyAgent


def best_action(weights, senses):
    return int(np.where(senses["action_mask"], senses["observation"] @ weights, -np.inf).argmax())


class Linear(PolicyAgent):
    def choose(self, senses):
        return best_action(np.array(self.briefing.params["weights"]), senses)


def episode_return(env, weights, seed):
    senses, _ = env.reset(seed=seed)
    total = 0.0
    while env.agents:
        senses, rewards, *_ = env.step({name: best_action(weights, senses[name]) for name in env.agents})
        total += sum(rewards.values())
    return total


def train(generations=5, population=16, elite=4):
    env, rng = swarmrig.SwarmEnv("standard", {"max_ticks": 100}), np.random.default_rng(1)
    mean, spread = np.zeros(PolicyAgent.shape[1]), np.ones(PolicyAgent.shape[1])
    for generation in range(generations):
        candidates = rng.normal(mean, spread, (population, len(mean)))
        returns = np.array([episode_return(env, weights, seed=10**6 + generation) for weights in candidates])
        best = candidates[np.argsort(-returns)[:elite]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.2
        print(f"generation {generation}: mean return {returns.mean():.0f}, best {returns.max():.0f}")
    return best[0]


if __name__ == "__main__":
    weights = train().tolist()
    summary = swarmrig.run("standard", {"strategy": f"{__file__}:Linear", "params.weights": weights}, mode="lockstep")
    print(f"as real processes: {summary.outcome} after {summary.ticks} ticks")
