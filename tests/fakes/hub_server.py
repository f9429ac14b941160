"""A loopback server that speaks enough of the Hugging Face Hub's protocol to serve dataset folders."""

import hashlib
import json
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34


class FakeHub:
    """`repositories` maps a dataset id to a folder. `fetched` lists the files whose content was sent.

    `sent` counts the bytes of content by dataset id.
    """

    def __init__(self, repositories):
        self.repositories, self.fetched = repositories, []
        self.sent = Counter()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def environment(self, home):
        """Points the real clients here, and switches off their reports to other hosts."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_TOKEN": "",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_XET": "0",
            "HF_HUB_DISABLE_SHARED_BLOBS": "0",
            "NO_PROXY": "127.0.0.1",
        }


def _entry(path, folder):
    name = path.relative_to(folder).as_posix()
    kind = "file" if path.is_file() else "directory"
    return {
        "type": kind,
        "path": name,
        "size": path.stat().st_size,
        "oid": hashlib.sha1(name.encode()).hexdigest(),
    }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        route = r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/([\w-]+)/([^/]+)/?(.*))?"
        match = re.fullmatch(route, unquote(url.path))
        folder = match and self.server.hub.repositories.get(match[1])
        if not folder:
            return self._missing("RepoNotFound")
        name, action, revision, inner = match.groups("")
        if revision not in ("", "main", COMMIT):
            return self._missing("RevisionNotFound")
        if action in ("", "revision"):
            files = [
                {"rfilename": _entry(path, folder)["path"]} for path in folder.rglob("*") if path.is_file()
            ]
            return self._json({"id": name, "sha": COMMIT, "siblings": files})
        if action == "paths-info":
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            return self._json(
                [_entry(folder / path, folder) for path in form["paths"] if (folder / path).exists()]
            )
        path = folder / inner
        if action == "tree" and path.is_dir():
            listed = path.rglob("*") if "recursive=true" in url.query.lower() else path.iterdir()
            return self._json([_entry(member, folder) for member in sorted(listed)])
        return (
            self._file(name, path, inner)
            if action == "resolve" and path.is_file()
            else self._missing("EntryNotFound")
        )

    do_HEAD = do_POST = do_GET

    def _file(self, dataset, path, name):
        content = path.read_bytes()
        headers = {"ETag": f'"{hashlib.sha1(content).hexdigest()}"', "X-Repo-Commit": COMMIT}
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if wanted:
            content = content[int(wanted[1]) : int(wanted[2]) + 1]
        if self.command == "GET":
            self.server.hub.fetched.append(name)
            self.server.hub.sent[dataset] += len(content)
        return self._send(206 if wanted else 200, content, headers)

    def _missing(self, code):
        self._send(404, b"{}", {"X-Error-Code": code, "X-Repo-Commit": COMMIT})

    def _json(self, value):
        self._send(200, json.dumps(value).encode(), {"Content-Type": "application/json"})

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
