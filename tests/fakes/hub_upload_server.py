"""A loopback server with the Hugging Face Hub routes that an upload uses. Point `HF_ENDPOINT` at its `url`.

Files arrive inline in the commit: the Hub's large-file storage is not imitated.
"""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs


class FakeHubUploads:
    def __init__(self, token):
        self.token = token
        self.created, self.files, self.tags = [], {}, {}
        self.commits = 0

    def __enter__(self):
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                allowed = self.headers.get("Authorization") == f"Bearer {hub.token}"
                path, headers = self.path.partition("?")[0], {"Content-Type": "application/json"}
                if allowed and "/resolve/" in path:
                    content = hub.files[path.rpartition("/")[2]]
                    headers = {"ETag": _entry(path, content)["oid"], "X-Repo-Commit": f"{hub.commits:040x}"}
                else:
                    content = json.dumps(
                        hub._answer(path, body) if allowed else {"error": "Bad token"}
                    ).encode()
                self.send_response(200 if allowed else 401)
                for name, value in (headers | {"Content-Length": str(len(content))}).items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(content)

            do_GET = do_HEAD = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, body):
        if path == "/api/validate-yaml":
            return {}
        if path == "/api/repos/create":
            self.created.append(request := json.loads(body))
            return {"url": f"{self.url}/datasets/{request['organization']}/{request['name']}"}
        _, _, _, owner, name, route, *rest = path.split("/")
        match route:
            case "refs":
                tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": "0"} for tag in self.tags]
                return {"branches": [], "converts": [], "tags": tags}
            case "tree":
                return [_entry(*file) for file in self.files.items()]
            case "paths-info":
                return [_entry(file, self.tags[rest[0]][file]) for file in parse_qs(body.decode())["paths"]]
            case "preupload":
                mode = {"uploadMode": "regular", "shouldIgnore": False}
                return {"files": [{"path": file["path"], **mode} for file in json.loads(body)["files"]]}
            case "commit":
                self._commit([json.loads(line) for line in body.splitlines()])
                oid = f"{self.commits:040x}"
                return {"commitUrl": f"{self.url}/datasets/{owner}/{name}/commit/{oid}", "commitOid": oid}
            case "tag":
                self.tags[json.loads(body)["tag"]] = dict(self.files)
        return {}

    def _commit(self, operations):
        self.commits += 1
        for operation in operations:
            if operation["key"] == "file":
                self.files[operation["value"]["path"]] = base64.b64decode(operation["value"]["content"])
            elif operation["key"] == "deletedFile":
                del self.files[operation["value"]["path"]]


def _entry(path, content):
    oid = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
    return {"type": "file", "path": path, "size": len(content), "oid": oid}
