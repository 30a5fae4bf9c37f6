"""The radio: its settings, its link models, the medium and its process."""
