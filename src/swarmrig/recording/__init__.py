"""What a run leaves behind: each tick's record, and the files that hold them."""
