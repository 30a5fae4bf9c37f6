"""Train a policy with Stable-Baselines3's PPO on a lossy radio, set it beside greedy, and fly it as real processes.

pip install ".[pettingzoo]" stable-baselines3 supersuit
python examples/ppo.py
"""

from statistics import fmean

import numpy as np

import swarmrig
from swarmrig import PolicyAgent

LOSSY = {"radio.range_m": 240, "radio.loss": 0.3, "fleet.motion": "rotor"}


class Trained(PolicyAgent):
    """The trained network in numpy, so that a vehicle needs no PyTorch."""

    def __init__(self, briefing):
        super().__init__(briefing)
        self.layers = [(np.array(weights), np.array(biases)) for weights, biases in briefing.params["layers"]]

    def choose(self, senses):
        values = senses["observation"].ravel()
        for weights, biases in self.layers[:-1]:
            values = np.tanh(weights @ values + biases)
        scores = self.layers[-1][0] @ values + self.layers[-1][1]
        return int(np.where(senses["action_mask"], scores, -np.inf).argmax())


def train(steps=150_000):
    import supersuit
    from stable_baselines3 import PPO

    env = swarmrig.SwarmEnv("standard", LOSSY | {"max_ticks": 100}, mask_in_info=True)
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 8, base_class="stable_baselines3")
    model = PPO(
        "MlpPolicy", envs, learning_rate=3e-3, n_steps=64, batch_size=512, gamma=0.9, policy_kwargs={"net_arch": []}
    )
    policy = model.learn(steps).policy
    layers = [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    return [[layer.weight.tolist(), layer.bias.tolist()] for layer in layers]


if __name__ == "__main__":
    trained = LOSSY | {"strategy": f"{__file__}:Trained", "params.layers": train()}
    for name, keys in {"greedy": LOSSY | {"strategy": "greedy"}, "PPO": trained}.items():
        runs = [swarmrig.run("standard", keys | {"seed": seed, "max_ticks": 200}) for seed in range(1, 41)]
        complete = sum(run.outcome == "complete" for run in runs)
        print(f"{name}: {complete} of {len(runs)} complete, in {fmean(run.ticks for run in runs):.1f} ticks on average")
    summary = swarmrig.run("standard", trained, mode="lockstep")
    print(f"as real processes: {summary.outcome} after {summary.ticks} ticks")
