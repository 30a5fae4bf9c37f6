"""Real places: mission, zone and point files in, flyable plans out.

Only `site` is loaded with every scenario. The rest needs shapely, pyproj or pymavlink, and is imported when it is used.
"""
