"""A loopback stand-in for the few Label Studio routes that kobench calls, for faults and for speed.

tests/annotations/test_real_server.py holds the same code to the real server.
"""

import itertools
import json
import re
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "fake-studio-token"
USERS = {"one": 1, "two": 2, "three": 3}
_CHOICES = ("decision", "reason", "correct", "answerable", "key_right", "metadata_right", "key", "gender")
_CHOICES += ("source_key", "own", "label")
_ticks = itertools.count()


def _now():
    return (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=next(_ticks))).isoformat()


def result_of(values):
    """An annotation's `result`, from each control's value."""
    result = []
    for name, value in values.items():
        if isinstance(value, int):
            kind, held = "rating", {"rating": value}
        elif name in _CHOICES:
            kind, held = "choices", {"choices": [value]}
        else:
            kind, held = "textarea", {"text": [value]}
        result.append({"from_name": name, "to_name": "audio", "type": kind, "value": held})
    return result


class FakeStudio:
    def __init__(self):
        self.projects, self.tasks = [], []
        self.page_cap = 1000
        self.largest_import = 10**9
        self.background_imports = False
        # Called with (method, path) after the work is done. A (status, body) or "reset" replaces the reply.
        self.fault = lambda method, path: None
        self._ids = itertools.count(1)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.studio = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def task(self, item_id):
        """The newest task for an item."""
        return next(task for task in reversed(self.tasks) if task["data"].get("item_id") == item_id)

    def item_ids(self):
        return [task["data"]["item_id"] for task in self.tasks]

    def annotate(self, task, decision=None, by="one", skipped=False, **values):
        task = self.task(task) if isinstance(task, str) else task
        now = _now()
        annotation = {
            "id": next(self._ids),
            "completed_by": USERS[by],
            "updated_by": USERS[by],
            "was_cancelled": skipped,
            "created_at": now,
            "updated_at": now,
            "result": result_of({**({"decision": decision} if decision else {}), **values}),
        }
        task["annotations"].append(annotation)
        return annotation

    def revise(self, annotation, decision, by=None, **values):
        annotation["updated_by"] = USERS[by] if by else annotation["updated_by"]
        annotation.update(result=result_of({"decision": decision, **values}), updated_at=_now())

    def export(self, path):
        path.write_text(json.dumps(self.tasks), encoding="utf-8")
        return path

    def answer(self, method, path, query, body):
        if path == "/api/invite":
            return 200, {"invite_url": "/user/signup/?token=abc", "token": "abc"}
        if path == "/api/users/":
            return 200, [{"id": id, "email": f"{name}@example.org"} for name, id in USERS.items()]
        if (method, path) == ("GET", "/api/projects/"):
            if int(query.get("page", 1)) > 1:
                return 404, {"detail": "Invalid page."}
            return 200, {"count": len(self.projects), "results": self.projects}
        if (method, path) == ("POST", "/api/projects/"):
            self.projects.append({**body, "id": next(self._ids)})
            return 201, self.projects[-1]
        if path == "/api/tasks/":
            tasks = [task for task in self.tasks if task["project"] == int(query["project"])]
            size, page = min(int(query["page_size"]), self.page_cap), int(query["page"])
            hidden = {} if query.get("fields") == "all" else {"annotations": []}
            shown = [{**task, "data": {}, **hidden} for task in tasks[(page - 1) * size : page * size]]
            return (200, {"total": len(tasks), "tasks": shown}) if shown or page == 1 else (404, {})
        if method == "DELETE":
            self.tasks = [task for task in self.tasks if path != f"/api/tasks/{task['id']}/"]
            return 204, ""
        match = re.fullmatch(r"/api/projects/(\d+)/(import|imports/\d+/)?", path)
        project = match and next((each for each in self.projects if each["id"] == int(match[1])), None)
        if not project:
            return 404, {"detail": "Not found."}
        if match[2] == "import":
            return self._import(project, body)
        if method == "PATCH":
            project.update(body)
        return 200, {"status": "completed"} if match[2] else project

    def _import(self, project, tasks):
        if len(tasks) > self.largest_import:
            return 413, "<html>Request Entity Too Large</html>"
        for task in tasks:
            assert set(re.findall(r'value="\$(\w+)"', project["label_config"])) <= set(task["data"])
            stored = {"id": next(self._ids), "project": project["id"], "created_at": _now()}
            self.tasks.append({**task, **stored, "annotations": [], "drafts": []})
        return 201, {"import": 1} if self.background_imports else {"task_count": len(tasks)}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        studio, address = self.server.studio, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != f"Token {TOKEN}":
            reply = 401, {"detail": "Invalid token."}
        else:
            body = json.loads(sent) if sent else None
            reply = studio.answer(self.command, address.path, dict(parse_qsl(address.query)), body)
        reply = studio.fault(self.command, address.path) or reply
        if reply == "reset":
            return
        status, body = reply
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
