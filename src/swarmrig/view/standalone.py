"""The page and a whole run in one HTML file that needs no server."""

import json
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from swarmrig.recording.mcap_file import Recording
from swarmrig.view.scene_store import SceneStore

_PAGE = Path(__file__).with_name("page")
_STYLE, _SCRIPT = '<link rel="stylesheet" href="style.css">', '<script type="module" src="main.js"></script>'


def html_pieces(recording: Recording, trusted: bool) -> Iterator[str]:
    """Everything from the run goes in as base64, so none of it can be read as markup."""
    store = SceneStore(recording.setup, trusted)
    store.load(recording)
    # A module at a data address cannot import by a relative path, so each goes by its bare name.
    sources = {path.name: path.read_bytes().replace(b'from "./', b'from "') for path in sorted(_PAGE.glob("*.js"))}
    modules = {name: f"data:text/javascript;base64,{_base64(source)}" for name, source in sources.items()}
    import_map = json.dumps({"imports": modules})
    digest = _base64(sha256(import_map.encode()).digest())
    policy = f"default-src 'none'; img-src data:; style-src data:; script-src data: 'sha256-{digest}'"
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<link rel="stylesheet" href="data:text/css;base64,{_base64((_PAGE / "style.css").read_bytes())}">'
    )
    before, _, after = (_PAGE / "index.html").read_text(encoding="utf-8").replace(_STYLE, head).partition(_SCRIPT)
    yield before
    yield _embedded("mission", store.mission())
    for first in range(0, max(len(store), 1), store.batch_ticks):
        yield _embedded(f"scenes/{first}", store.scenes(first))
    for chunk in range(store.chunk_count):
        yield _embedded(f"details/{chunk}", store.details(chunk))
    yield f'<script type="importmap">{import_map}</script>\n'
    yield f'<script type="module" src="{modules["main.js"]}"></script>{after}'


def _embedded(name: str, document: bytes) -> str:
    return f'<script type="application/gzip" id="api/{name}">{_base64(document)}</script>\n'


def _base64(data: bytes) -> str:
    return b64encode(data).decode()
