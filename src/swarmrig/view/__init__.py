"""A run in the browser, in pictures and for Foxglove.

`scenes` turns each tick's record into what is always drawn, and `details` into what is fetched for the ticks being
looked at. `scene_store` holds both, `server` hands them to `page/`, and `standalone` packs all of it into one file. In
a live run the server is a process of its own (`live`, `live_server`), so that no browser can take time from the run.
"""
