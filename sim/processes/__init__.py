"""The modes with a process for each node: the supervisor, the sim's end of every link, and the two modes."""
