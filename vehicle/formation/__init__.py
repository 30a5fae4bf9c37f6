"""Formation flight: Prasad, Manjunath and Ramasangu's Q-learning, with an elected leader that travels and heals."""
