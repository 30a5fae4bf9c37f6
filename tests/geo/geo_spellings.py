"""One set of no-fly zones, written in every format and in the many ways that mark a zone as such.

A zone is a shapely polygon in metres, or a circle as (east, north, radius).
"""

import json
import zipfile

import numpy as np
import pyogrio
import pyproj
import shapely
from geo.geo_samples import collection, feature, saved

MARKS = [
    {"role": "no-fly"},
    {"Type": "Exclusive"},
    {"category": "Restricted area"},
    {"no_fly": True},
    {"inclusion": False},
    {"allowed": False},
    {"restriction": "PROHIBITED"},
    {"description": "NoFlyZone"},
]
TITLES = ["No-fly zones", "KEEP OUT", "nfz_2024", "Exclusions", "Danger areas"]
UNITS = {"radius_m": 1, "Radius (km)": 1000, "RADIUS [ft]": 0.3048, "radiusNM": 1852, "Diameter (m)": 0.5, "buffer": 1}


def _ring(field, zone):
    return [field.lon_lat(*corner) for corner in zone.exterior.coords]


def _parts(field, zones, pick):
    """Each zone as a shape in degrees, with the property that gives a circle's size."""
    heading = pick(list(UNITS))
    for zone in zones:
        if isinstance(zone, tuple):
            yield shapely.Point(field.lon_lat(*zone[:2])), {heading: zone[2] / UNITS[heading]}
        else:
            yield shapely.Polygon(_ring(field, zone)), {}


def _features(field, zones, pick, mark):
    for shape, size in _parts(field, zones, pick):
        drawn = shape if size else pick([shape, shapely.MultiPolygon([shape]), shapely.LineString(shape.exterior)])
        yield feature(drawn.geom_type, shapely.geometry.mapping(drawn)["coordinates"], **mark, **size)


def geojson(folder, field, zones, pick):
    mark = pick([*MARKS, {}])
    title = {} if mark else {"name": pick(TITLES)}
    return saved(folder, "a.geojson", collection(*_features(field, zones, pick, mark), **title))


def geojson_lines(folder, field, zones, pick):
    start = pick(["", "\x1e"])
    lines = (f"{start}{json.dumps(each)}\n" for each in _features(field, zones, pick, pick(MARKS)))
    return saved(folder, "a.geojsonl", "".join(lines))


def kml(folder, field, zones, pick):
    mark, text = pick([*MARKS, {}, {}]), ""
    for shape, size in _parts(field, zones, pick):
        body = " ".join(f"{x},{y},0" for x, y in shapely.get_coordinates(shape))
        polygon = ["Polygon", "outerBoundaryIs", "LinearRing"]
        tags = ["Point"] if size else pick([polygon, ["MultiPolygon", *polygon], ["LineString"], ["LinearRing"]])
        for tag in reversed([*tags, "coordinates"]):
            body = f"<{tag}>{body}</{tag}>"
        data = "".join(f'<Data name="{key}"><value>{value}</value></Data>' for key, value in (mark | size).items())
        text += f"<Placemark><name>School</name><ExtendedData>{data}</ExtendedData>{body}</Placemark>"
    holder, title = pick(["Document", "Folder"]), "Site" if mark else pick(TITLES)
    text = f"<kml><{holder}><name>{title}</name><Folder><name>North</name>{text}</Folder></{holder}></kml>"
    if pick([True, False]):
        return saved(folder, "a.kml", text)
    with zipfile.ZipFile(folder / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", '<?xml version="1.0" encoding="utf-16"?>' + text)
    return folder / "a.kmz"


def csv(folder, field, zones, pick):
    parts, between, is_wkt = list(_parts(field, zones, pick)), pick(",;\t"), pick([True, False])
    heading, group = next((key for _, size in parts for key in size), "radius"), pick(["name", "Parcel"])
    rows = [[group, "type", heading, *(["WKT"] if is_wkt else pick([["lon", "lat"], ["Long (°E)", "Lat (°N)"]]))]]
    for number, (shape, size) in enumerate(parts):
        places = (
            [[f'"{shape.wkt}"']] if is_wkt else shapely.get_coordinates(shape)[: pick([None, -1]) if not size else 1]
        )
        rows += [[f"Plot {number}", "no-fly", f"{size[heading]:.9f}" if size else "", *place] for place in places]
    return saved(folder, "a.csv", "\n".join(between.join(map(str, row)) for row in rows))


def layer(folder, field, zones, pick):
    name, driver = pick([("a.shp", "ESRI Shapefile"), ("a.gpkg", "GPKG"), ("a.fgb", "FlatGeobuf")])
    crs, rings = pick([4326, 3857]), [_ring(field, as_polygon(zone, 1.01)) for zone in zones]
    project = pyproj.Transformer.from_crs(4326, crs, always_xy=True)
    drawn = [shapely.Polygon(np.transpose(project.transform(*np.transpose(ring)))) for ring in rings]
    ((key, value),) = pick([mark for mark in MARKS if len(next(iter(mark))) <= 10]).items()
    column = np.array([value] * len(zones), object if isinstance(value, str) else bool)
    options = {"driver": driver, "geometry_type": "Polygon", "crs": f"EPSG:{crs}"}
    pyogrio.raw.write(str(folder / name), shapely.to_wkb(drawn), [column], [key], **options)
    if name != "a.shp" or pick([True, False]):
        return folder / name
    with zipfile.ZipFile(folder / "b.zip", "w") as archive:
        for part in folder.glob("a.*"):
            archive.write(part, f"layers/{part.name}")
    return folder / "b.zip"


def gpx(folder, field, zones, pick):
    text = ""
    for zone in zones:
        line, point = pick([("<rte>{}{}</rte>", "rtept"), ("<trk>{}<trkseg>{}</trkseg></trk>", "trkpt")])
        points = "".join(f'<{point} lat="{y}" lon="{x}"/>' for x, y in _ring(field, as_polygon(zone, 1.01)))
        text += line.format(f"<name>{pick(TITLES)}</name>", points)
    return saved(folder, "a.gpx", f'<?xml version="1.0"?>\n<gpx version="1.1" creator="a">{text}</gpx>')


def openair(folder, field, zones, pick):
    def angle(degrees, sides):
        minutes, seconds = divmod(round(abs(degrees) * 3600, 4), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:07.4f} {sides[degrees < 0]}"

    def at(east, north):
        latitude, longitude = field.lat_lon(east, north)
        return f"{angle(latitude, 'NS')} {angle(longitude, 'EW')}"

    lines = []
    for zone in zones:
        lines += ["* a comment", "AC R", "AN Range", f"AL {pick(['GND', '100ft AGL', '2000ft MSL'])}", "AH FL65"]
        if isinstance(zone, tuple):
            miles = zone[2] / 1852
            halves = [f"DA {miles},0,180", f"DA {miles},180,360"]
            lines += [f"V X={at(*zone[:2])}", *pick([[f"DC {miles}"], halves, ["V D=-", f"DA {miles},90,90"]])]
        else:
            lines += [f"DP {at(*corner)}" for corner in zone.exterior.coords]
    return saved(folder, "a.txt", "\n".join(lines))


def qgc_plan(folder, field, zones, _):
    polygons = [(False, zone.exterior.coords[:-1]) for zone in zones if not isinstance(zone, tuple)]
    circles = [(False, zone[:2], zone[2]) for zone in zones if isinstance(zone, tuple)]
    return saved(folder, "a.plan", field.plan([], polygons, circles))


def wpl(folder, field, zones, _):
    rows = []
    for zone in zones:
        if isinstance(zone, tuple):
            rows.append((5004, zone[2], *field.lat_lon(*zone[:2])))
        else:
            corners = zone.exterior.coords[:-1]
            rows += [(5002, len(corners), *field.lat_lon(*corner)) for corner in corners]
    lines = ("{} 0 0 {} {} 0 0 0 {} {} 0 1".format(number, *row) for number, row in enumerate(rows))
    return saved(folder, "a.txt", "\n".join(["QGC WPL 110", *lines]))


def official(folder, field, zones, pick):
    def drawn(zone):
        if isinstance(zone, tuple):
            return {"type": "Circle", "center": field.lon_lat(*zone[:2]), "radius": zone[2]}
        return {"type": "Polygon", "coordinates": [_ring(field, zone)]}

    limits = {"lowerLimit": pick([0, 130]), "lowerVerticalReference": "AGL", "uomDimensions": "FT"}
    volumes = [{"horizontalProjection": drawn(zone), **limits} for zone in zones]
    return saved(folder, "a.json", json.dumps({"UASZoneList": [{"restriction": "CONDITIONAL", "geometry": volumes}]}))


def as_polygon(zone, scale=1.0):
    return shapely.Point(zone[:2]).buffer(zone[2] * scale, 32) if isinstance(zone, tuple) else zone


WRITERS = [geojson, geojson_lines, kml, csv, layer, gpx, openair, qgc_plan, wpl, official]
