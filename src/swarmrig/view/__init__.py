"""The browser view and the pictures of a run."""
