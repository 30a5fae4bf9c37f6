"""Learning the built-in strategies' weights. A trainer returns a table that `params.weights` takes as it is."""

from swarmrig.study.training.feature_q import train_feature_q
from swarmrig.study.training.oracle import fly_with_oracle
from swarmrig.study.training.team_q import train_team_q

__all__ = ["fly_with_oracle", "train_feature_q", "train_team_q"]
