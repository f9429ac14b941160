"""Starts Label Studio with kobench's reviewing script in its pages. Its own Python runs this file."""

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any


def with_script(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make Django middleware that adds the script to each page, as the free edition has no plug-ins."""
    script = Path(os.environ["KOBENCH_REVIEW_SCRIPT"]).read_bytes()

    def add(request: Any) -> Any:
        response = respond(request)
        if response.get("Content-Type", "").startswith("text/html") and not response.streaming:
            tag = f'<script nonce="{getattr(request, "csp_nonce", "")}">'.encode() + script + b"</script>"
            response.content = response.content.replace(b"</body>", tag + b"</body>")
        return response

    return add


def _end_with_parent() -> None:
    """Exit when standard input closes, so that even a killed kobench leaves no server behind."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from django.conf import settings
    from label_studio import server

    sys.path.insert(0, str(Path(server.__file__).parent))
    os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
    settings.MIDDLEWARE.append("__main__.with_script")
    sys.argv[0] = "label-studio"
    server.main()
