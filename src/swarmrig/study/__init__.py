"""Many runs at once: sweeps, limits, hunts, training and reports."""
