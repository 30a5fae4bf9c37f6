"""POGEMA's agent-steps a second. It needs older libraries than Swarmrig, so it runs in a Python of its own."""

import random
import sys
import time

from pogema import GridConfig, pogema_v0

agents, size, wanted = map(int, sys.argv[1:])
env, steps = pogema_v0(GridConfig(num_agents=agents, size=size, density=0.1, max_episode_steps=256)), 0
began, over = time.process_time(), True
while steps < wanted:
    if over:
        env.reset()
    *_, terminated, truncated, _ = env.step([random.randrange(5) for _ in range(agents)])
    over, steps = all(terminated) or all(truncated), steps + agents
print(steps / (time.process_time() - began))
