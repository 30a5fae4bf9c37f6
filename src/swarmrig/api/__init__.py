"""What users subclass and are handed, and the edge at which their code is called."""
