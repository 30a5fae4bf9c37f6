"""Real places: mission, zone and point files in, flyable plans out. It is imported only when it is used."""
